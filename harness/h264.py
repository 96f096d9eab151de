"""H.264 as a live sender makes it."""

from fractions import Fraction

import av


def h264_units(images, pixels="yuv420p", **options):
    """An Annex B access unit for each BGR image, as a live encoder gives them; a key every 10."""
    encoder = av.CodecContext.create("libx264", "w")
    encoder.height, encoder.width = images[0].shape[:2]
    encoder.pix_fmt, encoder.time_base = pixels, Fraction(1, 30)
    encoder.framerate = 30
    encoder.options = {"tune": "zerolatency", "g": "10", "sc_threshold": "0"} | options
    frames = [av.VideoFrame.from_ndarray(image.copy(), "bgr24") for image in images]
    return [bytes(packet) for frame in (*frames, None) for packet in encoder.encode(frame)]
