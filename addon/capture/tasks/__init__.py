"""Work that runs in a process of its own, and its progress."""
