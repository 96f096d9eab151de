"""`facewire bridge`."""

import os
import re
import signal
import socket
import sys
from collections.abc import Iterator
from contextlib import closing, suppress
from functools import partial
from threading import Event, Thread
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Argument, Option

from facewire.cli.inputs import RECONNECT_S, ReconnectS, open_input
from facewire.cli.progress import tell
from facewire.cli.tracking import FocalPx, ModelName, Smoothing, prepare_tracking
from facewire.errors import InputError

if TYPE_CHECKING:
    from facewire.formats.media.frame import DecodedFrame


def bridge(
    source: Annotated[
        str,
        Argument(
            metavar="INPUT",
            help="A camera's number, a video file, an RTSP or HTTP address, or - for stdin.",
        ),
    ] = "0",
    to: Annotated[Literal["vmc", "opentrack"], Option(help="The protocol to speak.")] = "vmc",
    host: Annotated[str, Option(help="Where the receiving program runs.")] = "127.0.0.1",
    port: Annotated[
        int | None, Option(min=1, max=65535, show_default="39539 for vmc, 4242 for opentrack")
    ] = None,
    shapes: Annotated[
        Literal["perfect-sync", "arkit", "vrm"],
        Option(help="The names that VMC sends: JawOpen, jawOpen, or VRM's preset A."),
    ] = "perfect-sync",
    mirror: Annotated[bool, Option(help="Move as a mirror image does.")] = False,
    size: Annotated[str | None, Option(help="The size to ask a camera for, as 1280x720.")] = None,
    fps: Annotated[float | None, Option(min=1, help="The rate to ask a camera for.")] = None,
    model: ModelName = "generic",
    focal_px: FocalPx = None,
    smoothing: Smoothing = True,
    reconnect_s: ReconnectS = RECONNECT_S,
) -> None:
    """Send head pose, gaze and expression to an avatar program or a game."""
    os.environ.setdefault("OPENCV_LOG_LEVEL", "SILENT")  # one line is enough for a missing camera
    from facewire.formats.media.ahead import read_ahead
    from facewire.formats.outputs import opentrack, vmc

    packet_of = partial(vmc.vmc_packet, names=shapes) if to == "vmc" else opentrack.opentrack_packet
    address = (socket.gethostbyname(host), port or (vmc.PORT if to == "vmc" else opentrack.PORT))
    settings = prepare_tracking(model, 1, smoothing, focal_px)
    frames = _frames(source, size, fps, reconnect_s)
    tracker, neutral_asked = None, _watch_for_enter()
    with (
        socket.socket(type=socket.SOCK_DGRAM) as sender,
        closing(read_ahead(frames, drop_late=True)) as newest,
    ):
        for frame in newest:
            tracker = tracker or settings.tracker(frame.pixel_aspect)
            result = tracker.update(frame.image[:, ::-1] if mirror else frame.image, frame.time_ms)
            if packet := packet_of(result):
                sender.sendto(packet, address)
            if neutral_asked.is_set():
                neutral_asked.clear()
                taken = tracker.set_neutral()
                tell("This is now your resting face." if taken else "There is no face in view.")


def _frames(
    source: str, size: str | None, fps: float | None, reconnect_s: float
) -> Iterator["DecodedFrame"]:
    from facewire.formats.media.live import in_real_time, read_camera

    if source.isdecimal():
        return read_camera(int(source), _width_and_height(size) if size else None, fps, tell)
    if size or fps:
        raise InputError("--size and --fps are for a camera that is given by its number")
    frames, is_live = open_input(source, False, reconnect_s)
    return frames if is_live else in_real_time(frames)


def _width_and_height(size: str) -> tuple[int, int]:
    if not (sides := re.fullmatch(r"([0-9]{1,4})[xX×]([0-9]{1,4})", size)):
        raise InputError(f"expected a size such as 1280x720, got {size!r}")
    return int(sides[1]), int(sides[2])


def _watch_for_enter() -> Event:
    pressed = Event()

    def watch() -> None:
        with suppress(OSError):
            while os.read(0, 1024):
                pressed.set()

    if os.isatty(0):
        if sys.platform != "win32":  # or reading would suspend a bridge that runs in the background
            signal.signal(signal.SIGTTIN, signal.SIG_IGN)
        tell("Press Enter to take your face as it is for your resting face; Ctrl+C stops.")
        Thread(target=watch, daemon=True).start()
    return pressed
