"""The tracker that users make: it loads its model by name or path."""

from pathlib import Path

from facewire.formats.model import load_model
from facewire.tracking.model import Model
from facewire.tracking.tracker import StreamTracker
from facewire.tracking.warmup import kernels_cached, warm_up

__all__ = ["Tracker", "compile_kernels", "kernels_cached"]


class Tracker(StreamTracker):
    """Tracks the faces of one stream. Use one from one thread at a time."""

    def __init__(
        self,
        model: str | Path | Model = "generic",
        max_faces: int = 1,
        smoothing: bool = True,
        focal_px: float | None = None,
        pixel_aspect: float = 1.0,
    ) -> None:
        loaded = model if isinstance(model, Model) else load_model(model)
        super().__init__(loaded, max_faces, smoothing, focal_px, pixel_aspect)


def compile_kernels(model: str | Path = "generic") -> None:
    """Optional: without it, the first frames pay for compiling or loading the kernels."""
    warm_up(load_model(model))
