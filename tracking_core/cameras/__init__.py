"""Projection, calibration and synchronisation."""
