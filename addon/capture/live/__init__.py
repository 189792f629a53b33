"""Live capture: a camera in, and a pose out after every frame."""
