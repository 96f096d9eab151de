"""Whether there are more faces than were asked for. A full tracker cannot say."""

from dataclasses import replace

import cv2
import numpy as np

from facewire.batch import TrackSettings
from facewire.formats.media.frame import DecodedFrame
from facewire.tracking.result import Result
from facewire.tracking.tracker import MAX_FACES

_FACE_PX = 120  # the picture is shrunk to this face, which leaves one a third as wide findable
_LEAST_PAUSE_MS = 2000
_PAUSE_MS_PER_PIXEL = 0.03  # keeps the looking to about a tenth of the tracking
_SURELY_A_FACE = 0.9


class Lookout:
    """A second tracker that looks around now and then, until it has news."""

    def __init__(self, settings: TrackSettings) -> None:
        self.saw_more = False
        self._settings, self._next_look_ms = settings, 0.0
        self._source: str | None = None

    def look(self, frame: DecodedFrame, result: Result) -> bool:
        """True for the first frame in which it sees more."""
        most = self._settings.max_faces
        is_resting = frame.source == self._source and frame.time_ms < self._next_look_ms
        if self.saw_more or is_resting or len(result.faces) < most or most == MAX_FACES:
            return False
        scale = _FACE_PX / max(_FACE_PX, float(np.ptp(result.faces[-1].points, axis=0).max()))
        image = cv2.resize(frame.image, None, None, scale, scale, cv2.INTER_AREA).astype(np.uint8)
        wider = replace(self._settings, max_faces=most + 1, focal_px=None)
        faces = wider.tracker(frame.pixel_aspect).update(image).faces
        pause_ms = max(_LEAST_PAUSE_MS, _PAUSE_MS_PER_PIXEL * image.shape[0] * image.shape[1])
        self._source, self._next_look_ms = frame.source, frame.time_ms + pause_ms
        self.saw_more = sum(face.confidence > _SURELY_A_FACE for face in faces) > most
        return self.saw_more
