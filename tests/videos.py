"""Small videos, written as cameras, phones and browsers write them."""

from fractions import Fraction

import av

MILLISECOND = Fraction(1, 1000)


def write_video(
    path, images, codec="h264", pixels="yuv420p", times_ms=None, turn_deg=0, tag=None, **options
):
    """`images` are BGR; `turn_deg` and `tag(stream)` only set tags; `options` are the muxer's."""
    with av.open(str(path), "w", container_options=options) as video:
        quiet = {"x265-params": "log-level=none"} if codec in ("hevc", "libx265") else {}
        stream = video.add_stream(codec, 25, quiet)
        stream.codec_context.height, stream.codec_context.width = images[0].shape[:2]
        stream.codec_context.pix_fmt, stream.codec_context.bit_rate = pixels, 4_000_000
        if times_ms:
            stream.codec_context.time_base = MILLISECOND
        if turn_deg:
            stream.set_display_rotation(turn_deg)
        if tag:
            tag(stream)
        for index, image in enumerate(images):
            frame = av.VideoFrame.from_ndarray(image.copy(), "bgr24")
            frame.pts, frame.time_base = times_ms[index] if times_ms else 40 * index, MILLISECOND
            video.mux(stream.encode(frame))
        video.mux(stream.encode(None))
    return path
