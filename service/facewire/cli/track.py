"""`facewire track`."""

import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from facewire.cli.outputs import check_outputs
from facewire.cli.progress import progress_bar
from facewire.cli.tracking import FocalPx, MaxFaces, ModelName, Smoothing, start_tracker


def track(
    source: Annotated[
        Path, Argument(metavar="INPUT", exists=True, help="A video, a picture or a folder of them.")
    ],
    out: Annotated[
        list[Path], Option(help="A .jsonl, .csv (OpenFace) or .mp4 (overlay) file; may repeat.")
    ],
    model: ModelName = "generic",
    max_faces: MaxFaces = 1,
    focal_px: FocalPx = None,
    smoothing: Smoothing = True,
) -> None:
    """Track the faces in a video or in pictures."""
    from facewire.batch import track_file

    check_outputs(out, [source])
    tracker = start_tracker(model, max_faces, smoothing, focal_px)
    with progress_bar() as progress:
        frames, with_face = track_file(source, out, tracker, progress)
    if sys.stderr.isatty():
        print(f"Found a face in {with_face} of {frames} frames.", file=sys.stderr)
