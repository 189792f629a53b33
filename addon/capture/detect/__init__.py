"""Finding and following people: the networks, and other detectors' keypoints."""
