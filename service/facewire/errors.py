"""The errors that users are meant to read."""

from collections.abc import Mapping, Sequence
from typing import Any


class InputError(ValueError):
    """A file, frame or setting that cannot be used; the message is one line that names why."""


class NotFoundError(InputError):
    """No model, dataset, frame or job goes by that name."""


class TooLargeError(InputError):
    """Input past one of the stated limits."""


class ChangedError(InputError):
    """What a request would change is no longer as its sender saw it."""


class ConflictError(InputError):
    """Something that is stored stands in the way, and is left as it is."""


class BusyError(InputError):
    """The same request would work later, when there is room."""


class UnavailableError(ConnectionError):
    """Something that the service relies on is out of order; the message says what."""


def first_cause(errors: Sequence[Mapping[str, Any]]) -> str:
    """The first of pydantic's errors, in one line and without the value, which may be a secret."""
    place = ".".join(map(str, errors[0]["loc"]))
    cause: str = errors[0]["msg"]
    return f"{place}: {cause}" if place else cause
