"""The solve with no look-ahead: one filter step for each frame as it comes."""
