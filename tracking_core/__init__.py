"""The mathematics of tracking, on numpy and scipy alone. Metres, seconds, radians, Z up; cameras as in OpenCV."""
