"""What is learned from motion capture and rendered footage, and its inference."""
