"""Training of the lifter. docs/training.md gives the steps."""
