"""`facewire bridge`."""

import socket
from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

from facewire.cli.tracking import FocalPx, ModelName, Smoothing, start_tracker


def bridge(
    source: Annotated[
        str, Argument(metavar="INPUT", help="A camera's number, or a video file.")
    ] = "0",
    to: Annotated[Literal["vmc", "opentrack"], Option(help="The protocol to speak.")] = "vmc",
    host: Annotated[str, Option(help="Where the receiving program runs.")] = "127.0.0.1",
    port: Annotated[
        int | None, Option(min=1, max=65535, show_default="39539 for vmc, 4242 for opentrack")
    ] = None,
    mirror: Annotated[bool, Option(help="Move as a mirror image does.")] = False,
    model: ModelName = "generic",
    focal_px: FocalPx = None,
    smoothing: Smoothing = True,
) -> None:
    """Send head pose and expression to an avatar program or a game."""
    from facewire.formats.media.live import in_real_time, read_camera
    from facewire.formats.media.video import read_frames
    from facewire.formats.outputs import opentrack, vmc

    packet_of, usual_port = {
        "vmc": (vmc.vmc_packet, vmc.PORT),
        "opentrack": (opentrack.opentrack_packet, opentrack.PORT),
    }[to]
    address = (socket.gethostbyname(host), port or usual_port)
    tracker = start_tracker(model, 1, smoothing, focal_px)
    is_camera = source.isdecimal()
    frames = read_camera(int(source)) if is_camera else in_real_time(read_frames(Path(source)))
    with socket.socket(type=socket.SOCK_DGRAM) as sender:
        for frame in frames:
            result = tracker.update(frame.image[:, ::-1] if mirror else frame.image, frame.time_ms)
            if packet := packet_of(result):
                sender.sendto(packet, address)
