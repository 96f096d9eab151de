"""The options of a tracker, and its start-up, shared by the commands that track."""

from typing import TYPE_CHECKING, Annotated

from typer import Option

from facewire.cli.progress import tell

if TYPE_CHECKING:
    from facewire.batch import TrackSettings

ModelName = Annotated[str, Option(help="generic, asm, or a model file.")]
MaxFaces = Annotated[int, Option(help="The most faces to follow.")]
FocalPx = Annotated[float | None, Option(help="The camera's focal length, in pixels.")]
Smoothing = Annotated[bool, Option(help="Steady the results over time.")]


def prepare_tracking(
    model: str, max_faces: int, smoothing: bool, focal_px: float | None
) -> "TrackSettings":
    import cv2

    from facewire.batch import TrackSettings
    from facewire.formats.model import load_model
    from facewire.tracker import compile_kernels, kernels_cached

    cv2.setNumThreads(1)  # its threads would only spin on the cores that decode
    settings = TrackSettings(load_model(model), max_faces, smoothing, focal_px)
    settings.tracker()  # refuses a bad option before the wait
    if not kernels_cached(settings.model):
        tell("Compiling for this processor; only the first run waits for it.")
        compile_kernels(model)
    return settings
