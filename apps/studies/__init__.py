"""Adequacy studies of a utility's generators and load."""
