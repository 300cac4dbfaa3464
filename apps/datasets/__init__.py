"""Datasets: series of immutable versions in storage, with the uploads that they came from."""
