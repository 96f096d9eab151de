"""The error that users are meant to read."""


class InputError(ValueError):
    """A file, frame or setting that cannot be used; the message is one line that names why."""
