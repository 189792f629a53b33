"""Evidence from what the user has set or accepted."""
