"""`facewire track`."""

import sys
from contextlib import ExitStack, closing
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from facewire.cli.inputs import RECONNECT_S, ReconnectS, open_input, path_of
from facewire.cli.outputs import check_outputs
from facewire.cli.progress import progress_bar, tell
from facewire.cli.tracking import FocalPx, MaxFaces, ModelName, Smoothing, prepare_tracking
from facewire.signals import signal_put_off

if TYPE_CHECKING:
    from facewire.batch import Tracked, TrackSettings


def track(
    source: Annotated[
        str,
        Argument(
            metavar="INPUT",
            help="A video, a picture, a folder of them, an RTSP or HTTP address, or - for stdin.",
        ),
    ],
    out: Annotated[
        list[Path],
        Option(
            help="A .jsonl, .csv (OpenFace) or .mp4 (overlay) file, or - for stdout; may repeat."
        ),
    ],
    model: ModelName = "generic",
    max_faces: MaxFaces = 1,
    focal_px: FocalPx = None,
    smoothing: Smoothing = True,
    reconnect_s: ReconnectS = RECONNECT_S,
) -> None:
    """Track the faces in a video, a stream or pictures."""
    from facewire.batch import STANDARD_OUTPUT, needs_colour, tracked, write_results
    from facewire.formats.media.ahead import read_ahead

    colour = needs_colour(out)
    check_outputs(out, [path_of(source)])
    settings = prepare_tracking(model, max_faces, smoothing, focal_px)
    with ExitStack() as ending, progress_bar(shown=STANDARD_OUTPUT not in out) as progress:
        frames, is_live = open_input(source, colour, reconnect_s, progress, out)
        # A live stream has no other end than Ctrl+C, so its results up to then are whole.
        stop = ending.enter_context(signal_put_off()) if is_live else None
        progress(0, "Ctrl+C ends the recording" if is_live else "tracking")
        with closing(read_ahead(frames, stop)) as ahead:
            results = _noting_more_faces(tracked(ahead, settings), settings)
            counts = write_results(results, out, settings)
        if sys.stderr.isatty():
            tell(f"Found a face in {counts.frames_with_face} of {counts.frames} frames.")


def _noting_more_faces(results: "Tracked", settings: "TrackSettings") -> "Tracked":
    from facewire.lookout import Lookout

    lookout = Lookout(settings)
    for frame, result in results:
        yield frame, result
        if lookout.look(frame, result):
            place = frame.source or f"frame {frame.index}"
            tell(f"There are more faces in {place} than --max-faces {settings.max_faces} follows.")
