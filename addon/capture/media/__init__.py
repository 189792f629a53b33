"""Reading videos, image sequences, mattes, depth and sound."""
