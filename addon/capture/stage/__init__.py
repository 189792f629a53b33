"""The cameras, their calibration, and who performs before them."""
