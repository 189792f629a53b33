"""Finding states to start a track from."""
