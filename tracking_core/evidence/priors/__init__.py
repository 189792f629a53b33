"""Evidence that needs no footage: how bodies hold themselves and move."""
