"""Whether there are more faces than were asked for. A full tracker cannot say."""

from dataclasses import replace

import cv2
import numpy as np

from facewire.batch import Tracked, TrackSettings
from facewire.cli.progress import tell
from facewire.tracking.tracker import MAX_FACES

_FACE_PX = 120  # the picture is shrunk to this face, which leaves one a third as wide findable
_LEAST_PAUSE_MS = 2000
_PAUSE_MS_PER_PIXEL = 0.03  # keeps the looking to about a tenth of the tracking
_SURELY_A_FACE = 0.9


def noting_more_faces(results: Tracked, settings: TrackSettings) -> Tracked:
    """The same results. A second tracker looks around now and then, until it has news."""
    most, source, next_look_ms = settings.max_faces, None, 0.0
    for frame, result in results if most < MAX_FACES else ():
        yield frame, result
        if len(result.faces) < most or (frame.source == source and frame.time_ms < next_look_ms):
            continue
        scale = _FACE_PX / max(_FACE_PX, float(np.ptp(result.faces[-1].points, axis=0).max()))
        image = cv2.resize(frame.image, None, None, scale, scale, cv2.INTER_AREA).astype(np.uint8)
        lookout = replace(settings, max_faces=most + 1, focal_px=None).tracker(frame.pixel_aspect)
        sure = [face for face in lookout.update(image).faces if face.confidence > _SURELY_A_FACE]
        if len(sure) > most:
            place = frame.source or f"frame {frame.index}"
            tell(f"There are more faces in {place} than --max-faces {most} follows.")
            break
        pause_ms = max(_LEAST_PAUSE_MS, _PAUSE_MS_PER_PIXEL * image.shape[0] * image.shape[1])
        source, next_look_ms = frame.source, frame.time_ms + pause_ms
    yield from results
