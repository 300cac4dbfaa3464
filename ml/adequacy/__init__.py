"""Resource adequacy: how often a system's generation falls short of its load."""
