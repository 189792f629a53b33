"""Turning a job's footage into the sources that the core solves from."""
