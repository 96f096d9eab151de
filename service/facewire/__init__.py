"""Track faces in streamed video: landmarks, head pose and expression."""

from importlib import import_module
from typing import TYPE_CHECKING

__all__ = ["Face", "Facing", "Gaze", "InputError", "Pose", "Result", "Tracker"]

if TYPE_CHECKING:
    from facewire.errors import InputError
    from facewire.tracker import Tracker
    from facewire.tracking.result import Face, Facing, Gaze, Pose, Result

    __version__: str
else:
    _HOMES = {"InputError": "errors", "Tracker": "tracker"}  # the rest are parts of a result

    def __getattr__(name):
        """Loading takes a second, so it waits for first use: by then a command can be stopped."""
        if name in __all__:
            return getattr(import_module(f"facewire.{_HOMES.get(name, 'tracking.result')}"), name)
        if name in _HOMES.values():
            return import_module(f"facewire.{name}")
        if name == "__version__":
            return import_module("importlib.metadata").version("facewire")
        raise AttributeError(f"module 'facewire' has no attribute {name!r}")

    def __dir__():
        return [*globals(), *__all__, "__version__"]
