"""Track faces in streamed video: landmarks, head pose and expression."""

from facewire.errors import InputError
from facewire.tracker import Tracker
from facewire.tracking.result import Face, Pose, Result

__all__ = ["Face", "InputError", "Pose", "Result", "Tracker"]
