"""The options of a tracker, and its start-up, shared by the commands that track."""

import sys
from typing import TYPE_CHECKING, Annotated

from typer import Option

if TYPE_CHECKING:
    from facewire.tracker import Tracker

ModelName = Annotated[str, Option(help="generic, asm, or a model file.")]
MaxFaces = Annotated[int, Option(help="The most faces to follow.")]
FocalPx = Annotated[float | None, Option(help="The camera's focal length, in pixels.")]
Smoothing = Annotated[bool, Option(help="Steady the results over time.")]


def start_tracker(model: str, max_faces: int, smoothing: bool, focal_px: float | None) -> "Tracker":
    import cv2

    from facewire.tracker import Tracker, compile_kernels, kernels_cached

    cv2.setNumThreads(1)  # its threads would only spin on the cores that decode
    tracker = Tracker(model, max_faces, smoothing, focal_px)
    if not kernels_cached():
        print("Compiling for this processor; only the first run waits for it.", file=sys.stderr)
        compile_kernels(model)
    return tracker
