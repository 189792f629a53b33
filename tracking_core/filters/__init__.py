"""Frame-by-frame trackers."""
