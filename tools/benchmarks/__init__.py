"""The tables that tools/benchmark.py prints."""
