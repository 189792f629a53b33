"""Which way is down, where the floor is, and what rests on it."""
