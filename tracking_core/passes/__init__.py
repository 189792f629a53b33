"""The passes that take a person from observations to a performance."""
