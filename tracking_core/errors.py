"""Errors meant for the user."""


class InputError(Exception):
    """Input that cannot be used. The message is one line that names the cause."""
