"""The error that users are meant to read."""


class InputError(ValueError):
    """A file, frame or setting that cannot be used; the message is one line that names why."""


class NotFoundError(InputError):
    """No model, dataset, frame or job goes by that name."""


class TooLargeError(InputError):
    """Input past one of the stated limits."""


class BusyError(InputError):
    """The same request would work later, when there is room."""


class UnavailableError(ConnectionError):
    """Something that the service relies on is out of order; the message says what."""
