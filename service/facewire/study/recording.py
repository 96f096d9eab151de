"""One video in two passes: track it into a spool, then write it out with hindsight."""

import pickle
from array import array
from base64 import b64encode
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import closing, suppress
from itertools import repeat
from pathlib import Path
from typing import IO

import cv2
import numpy as np

from facewire.batch import Tracked, TrackSettings, needs_colour, write_results
from facewire.errors import InputError
from facewire.formats.media.ahead import read_ahead
from facewire.formats.media.frame import DecodedFrame
from facewire.formats.media.video import codec_of, read_frames
from facewire.lookout import Lookout
from facewire.study.details import Details, Findings, Setup, VideoFacts
from facewire.study.events import find_events
from facewire.study.hindsight import Census
from facewire.study.series import Log, Times
from facewire.study.summary import doubts, summarise
from facewire.study.timeline import draw_timeline
from facewire.tracking.model import Model
from facewire.tracking.people import Person
from facewire.tracking.result import Face, Result
from facewire.training.progress import part
from facewire.types import Image, Progress

_TRACKING_SHARE = 0.92  # of the progress; writing has the rest
_FRAMES_AT_ONCE = 256
_PICTURE_PX, _PICTURE_FACES = 96, 1.5
_NO_IMAGE = DecodedFrame(0, 0, np.zeros((0, 0), np.uint8))  # a table needs none


class Recording:
    """`fault` is why the video could be read only in part. With no frame at all, it is raised.

    `spool` is an empty temporary file, which takes the place of memory.
    """

    def __init__(
        self,
        video: Path,
        model: Model,
        setup: Setup,
        spool: IO[bytes],
        progress: Progress,
    ) -> None:
        self._video, self._setup, self._spool, self._progress = video, setup, spool, progress
        asked = setup.settings
        self._settings = TrackSettings(model, asked.max_faces, asked.smoothing, asked.focal_px)
        self._lookout = Lookout(self._settings)
        self._pictures: dict[int, tuple[float, str]] = {}  # for each id, with its quality
        self.fault: InputError | None = None

    def track(self, has_one_core: bool = False) -> None:
        """On one core, threads that decode would only take turns with the tracker."""
        census, people, times_ms = Census(), dict[int, Person](), array("d")
        waiting: list[Result] = []
        for result in self._tracked(people, has_one_core):
            census.note(result)
            times_ms.append(result.time_ms)
            waiting.append(result)
            if len(waiting) == _FRAMES_AT_ONCE:
                pickle.dump(waiting, self._spool)
                waiting.clear()
        pickle.dump(waiting, self._spool)
        self._times = Times.of(times_ms)
        self._hindsight = census.hindsight(
            {id: person.signature for id, person in people.items()},
            self._settings.model.core.thresholds.known,
            len(times_ms),
            self._times.fps,
        )

    def write(self, table: Path, sha256: str, others: Sequence[Path] = ()) -> Details:
        """Write the frames' table, and the same results in the `others`' formats."""
        logs: defaultdict[int, Log] = defaultdict(Log)
        results = self._replayed(logs, needs_colour(others))
        counts = write_results(results, [table, *others], self._settings)
        people = [self._findings(person, logs[person]) for person in sorted(logs)]
        video = VideoFacts(
            sha256=sha256,
            bytes=self._video.stat().st_size,
            codec=codec_of(self._video),
            width=self._width,
            height=self._height,
            fps=round(self._times.fps, 2),
            duration_s=round(self._times.edges_s[-1], 3),
            frames=counts.frames,
            frames_with_face=counts.frames_with_face,
        )
        return Details(
            **dict(self._setup),
            video=video,
            table_bytes=table.stat().st_size,
            doubts=list(doubts(video, people, self._lookout.saw_more)),
            people=people,
        )

    def _tracked(self, people: dict[int, Person], has_one_core: bool) -> Iterator[Result]:
        tracker, progress = None, part(self._progress, 0, _TRACKING_SHARE)
        if has_one_core:
            frames = read_frames(self._video, progress=progress, threads=1)
        else:
            frames = read_ahead(read_frames(self._video, progress=progress))
        try:
            with closing(frames):
                for frame in frames:
                    if tracker is None:
                        tracker = self._settings.tracker(frame.pixel_aspect)
                        self._height, self._width = frame.image.shape[:2]
                    result = tracker.update(frame.image, frame.time_ms)
                    people |= tracker.present
                    self._lookout.look(frame, result)
                    for face in result.faces if self._setup.settings.pictures else ():
                        self._keep_if_best(face, frame.image)
                    yield result
        except InputError as error:
            if tracker is None:
                raise
            self.fault = error

    def _keep_if_best(self, face: Face, image: Image) -> None:
        if (quality := face.quality or 0) > self._pictures.get(face.id, (-1, ""))[0]:
            low, high = face.points.min(axis=0), face.points.max(axis=0)
            side_px = max(int(_PICTURE_FACES * (high - low).max()), 1)
            cut = cv2.getRectSubPix(image, (side_px, side_px), ((low + high) / 2).tolist())
            small = cv2.resize(cut, (_PICTURE_PX, _PICTURE_PX), interpolation=cv2.INTER_AREA)
            jpeg = cv2.imencode(".jpg", small)[1].tobytes()
            self._pictures[face.id] = quality, b64encode(jpeg).decode()

    def _replayed(self, logs: defaultdict[int, Log], with_images: bool) -> Tracked:
        frames = read_frames(self._video, colour=True) if with_images else repeat(_NO_IMAGE)
        for result, frame in zip(self._spooled(), frames, strict=False):
            self._hindsight.correct(result)
            for face in result.faces:
                logs[face.id].add(result.frame, face)
            yield frame, result

    def _spooled(self) -> Iterator[Result]:
        size = self._spool.seek(0, 2)
        self._spool.seek(0)
        with suppress(EOFError):
            while True:
                share = _TRACKING_SHARE + (1 - _TRACKING_SHARE) * self._spool.tell() / size
                self._progress(share, "writing")
                yield from pickle.load(self._spool)

    def _findings(self, person: int, log: Log) -> Findings:
        series = log.series(self._times)
        events, edges_s = find_events(series), self._times.edges_s.round(3)
        listed = [
            (event, edges_s[start], edges_s[stop])
            for event, spans in events.items()
            for start, stop in spans
        ]
        person_of = self._hindsight.person_of
        pictures = [it for id, it in self._pictures.items() if person_of.get(id) == person]
        return Findings(
            person=person,
            summary=summarise(series, events, log.unit_means(self._times)),
            events=sorted(listed, key=lambda row: row[1:]),
            timeline_svg=draw_timeline(series, events),
            picture_jpeg=max(pictures)[1] if pictures else None,
        )
