"""A dataset's index, and the edits to it. Each edit gives a new value and touches no file."""

from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from typing import Annotated, Any, Literal, Self
from uuid import uuid4

import orjson
from pydantic import BaseModel, Field, computed_field, model_validator

from facewire.errors import InputError, NotFoundError
from facewire.formats.label_sets.frames import video_frame_of
from facewire.formats.label_sets.label_file import (
    MAX_COORDINATE_PX,
    Annotation,
    Mark,
    check_limits,
    check_name,
)
from facewire.shapes.scheme import PointScheme
from facewire.store.expectation import Expectation, etag

MANIFEST_FILE = "dataset.json"

Coordinate = Annotated[float, Field(ge=-MAX_COORDINATE_PX, le=MAX_COORDINATE_PX)]
Position = Annotated[tuple[Coordinate, ...], Field(min_length=2, max_length=2)]  # x, y


class FrameLabels(BaseModel, frozen=True):
    id: int
    revision: int = 0  # the dataset's, when this frame last changed
    name: str
    width: int
    height: int
    confirmed: bool  # until then, the points are a model's guess
    points: tuple[Position | None, ...]
    hidden: tuple[bool, ...]

    @computed_field  # type: ignore[prop-decorator]
    @property
    def video_frame(self) -> int | None:
        return video_frame_of(self.name)


class FrameEdit(BaseModel, extra="forbid"):
    points: dict[str, Position | None] = {}
    hidden: dict[str, bool] = {}
    confirmed: bool = True


class PointsEdit(BaseModel, extra="forbid"):
    remove: list[str] = []
    rename: dict[str, str] = {}
    add: list[str] = []


class Summary(BaseModel, frozen=True):
    name: str
    id: str | None = None
    revision: int = 0
    etag: str | None = None
    point_count: int = 0
    frame_count: int = 0
    confirmed_count: int = 0
    has_video: bool = False
    unreadable: str | None = None  # why, if it is


class StoredFrame(FrameLabels, frozen=True):
    file: str
    taken_from: str | None = None  # the video's file, for a suggested frame
    name_in_video: str | None = None  # kept while another video has taken that one's place

    @cached_property
    def _labels_json(self) -> bytes:
        return self.model_dump_json(include={*FrameLabels.model_fields, "video_frame"}).encode()

    def json_with(self, **more: object) -> bytes:
        """Its labels are encoded only once, however many edits and answers they outlive."""
        return b"%s,%s" % (self._labels_json[:-1], orjson.dumps(more)[1:])

    def stored_json(self) -> bytes:
        return self.json_with(
            file=self.file, taken_from=self.taken_from, name_in_video=self.name_in_video
        )

    def but(self, **changes: Any) -> "StoredFrame":
        """Itself, if nothing changes. Unlike `model_copy`, it leaves the encoded labels behind."""
        fields = {name: getattr(self, name) for name in StoredFrame.model_fields}
        return self if fields | changes == fields else self.model_construct(**fields | changes)

    def annotation(self, names: Sequence[str]) -> Annotation:
        rows = zip(names, self.points, self.hidden, strict=True)
        marks = {name: Mark(xy[0], xy[1], hidden) for name, xy, hidden in rows if xy}
        return Annotation(self.name, marks, (self.width, self.height))


class Manifest(BaseModel, frozen=True):
    version: Literal[1] = 1
    id: str = Field(pattern="^[0-9a-f]+$")
    revision: int = 0
    points: tuple[str, ...]
    outlines: tuple[tuple[int, ...], ...]
    frames: tuple[StoredFrame, ...] = ()
    video: str | None = None  # its file, which is named after its contents
    next_id: int = 0  # a deleted frame's id is not used again

    @model_validator(mode="after")
    def _check_sizes(self) -> Self:
        count = len(self.scheme)
        if any({len(frame.points), len(frame.hidden)} != {count} for frame in self.frames):
            raise ValueError("a frame has other points than its dataset")
        return self

    @classmethod
    def empty(cls, scheme: PointScheme) -> Self:
        return cls(id=uuid4().hex, points=scheme.names, outlines=scheme.outlines)

    @property
    def etag(self) -> str:
        return etag(self.id, self.revision)

    @property
    def scheme(self) -> PointScheme:
        return PointScheme(self.points, self.outlines)

    @property
    def files(self) -> set[str]:
        return {frame.file for frame in self.frames} | ({self.video} if self.video else set())

    @property
    def labelled(self) -> list[StoredFrame]:
        """The frames to train on and to export."""
        frames = [frame for frame in self.frames if frame.confirmed and any(frame.points)]
        if not frames:
            raise InputError("the dataset has no confirmed frame with points; confirm some first")
        return frames

    def summary(self, name: str) -> Summary:
        return Summary(
            name=name,
            id=self.id,
            revision=self.revision,
            etag=self.etag,
            point_count=len(self.points),
            frame_count=len(self.frames),
            confirmed_count=sum(frame.confirmed for frame in self.frames),
            has_video=bool(self.video),
        )

    def frame(self, frame_id: int) -> StoredFrame:
        for frame in self.frames:
            if frame.id == frame_id:
                return frame
        raise NotFoundError(f"the dataset has no frame {frame_id}")

    def frame_etag(self, frame: StoredFrame) -> str:
        return etag(f"{self.id}-{frame.id}", frame.revision)

    def check_frame(self, frame_id: int, expect: Expectation) -> None:
        tags = (self.frame_etag(frame) for frame in self.frames if frame.id == frame_id)
        expect.check(f"frame {frame_id}", next(tags, None))

    def check_room(self, count: int, pixels_each: int) -> None:
        total_pixels = sum(frame.width * frame.height for frame in self.frames)
        check_limits(len(self.frames) + count, total_pixels + count * pixels_each)

    def adding(self, new: Mapping[str, Annotation], taken_from: str | None = None) -> Self:
        """`new` is keyed by the pictures' files. Frames taken from a video await confirmation."""
        frames = list(self.frames)
        for frame_id, (file, annotation) in enumerate(new.items(), self.next_id):
            marks = [annotation.marks.get(name) for name in self.points]
            width, height = annotation.size or (0, 0)
            frame = StoredFrame(
                id=frame_id,
                name=annotation.picture,
                width=width,
                height=height,
                confirmed=taken_from is None,
                points=tuple((round(m.x, 3), round(m.y, 3)) if m else None for m in marks),
                hidden=tuple(bool(mark and mark.hidden) for mark in marks),
                file=file,
                taken_from=taken_from,
            )
            frames.append(frame)
        manifest = self._with(frames, next_id=self.next_id + len(new))
        manifest.check_room(0, 0)
        return manifest

    def keeping_video_of(self, old: "Manifest") -> Self:
        """An export holds neither the video nor its unchecked frames, so those carry over."""
        sources = {frame.name: frame.taken_from for frame in old.frames}
        names = {frame.name for frame in self.frames}
        unchecked = {
            frame.file: frame.annotation(old.points)
            for frame in old.frames
            if not frame.confirmed and frame.taken_from and frame.name not in names
        }
        shared = {file: one for file, one in unchecked.items() if one.marks.keys() & self.points}
        manifest = self.adding(shared, old.video) if old.video else self
        origins = {frame.name: frame.name_in_video for frame in old.frames}
        frames = (
            frame.but(taken_from=sources.get(frame.name), name_in_video=origins.get(frame.name))
            for frame in manifest.frames
        )
        return manifest._with(frames, video=old.video)

    def editing(self, frame_id: int, edit: FrameEdit) -> Self:
        old = self.frame(frame_id)
        self._require([*edit.points, *edit.hidden])
        points = tuple(map(edit.points.get, self.points, old.points))
        hidden = zip(points, map(edit.hidden.get, self.points, old.hidden), strict=True)
        new = old.but(points=points, hidden=tuple(map(all, hidden)), confirmed=edit.confirmed)
        return self._with(new if frame is old else frame for frame in self.frames)

    def without(self, frame_id: int) -> Self:
        old = self.frame(frame_id)
        return self._with(frame for frame in self.frames if frame is not old)

    def confirming_all(self) -> Self:
        return self._with(frame.but(confirmed=True) for frame in self.frames)

    def editing_points(self, edit: PointsEdit) -> Self:
        self._require([*edit.remove, *edit.rename])
        removed = set(edit.remove)
        kept = [place for place, name in enumerate(self.points) if name not in removed]
        names = [edit.rename.get(self.points[place], self.points[place]) for place in kept]
        scheme = PointScheme(tuple(check_name(name, "point") for name in (*names, *edit.add)))
        moved = {old: new for new, old in enumerate(kept)}
        lines = (tuple(moved[point] for point in line if point in moved) for line in self.outlines)

        def rearranged(frame: StoredFrame) -> StoredFrame:
            points = (*(frame.points[place] for place in kept), *[None] * len(edit.add))
            hidden = (*(frame.hidden[place] for place in kept), *[False] * len(edit.add))
            # An edit names its points, so after a renaming it may mean another one.
            return frame.but(points=points, hidden=hidden, revision=self.revision + 1)

        outlines = tuple(line for line in lines if len(set(line)) > 1)
        return self._with(map(rearranged, self.frames), points=scheme.names, outlines=outlines)

    def with_video(self, video: str | None) -> Self:
        def relinked(frame: StoredFrame) -> StoredFrame:
            if video is None or frame.taken_from is None:
                return frame
            name = frame.name_in_video or frame.name
            if frame.taken_from == video:
                return frame.but(name=name, name_in_video=None)
            if frame.video_frame is None:
                return frame
            # A name such as frame00042.png would claim a place in the new video.
            return frame.but(name=f"earlier-{frame.file[:8]}.png", name_in_video=name)

        return self._with(map(relinked, self.frames), video=video)

    def _require(self, names: Iterable[str]) -> None:
        if unknown := set(names) - set(self.points):
            raise InputError(f"the dataset has no point named {min(unknown)[:99]!r}")

    def _with(self, frames: Iterable[StoredFrame], **changes: object) -> Self:
        """The next revision, which each changed frame takes too; or itself, if nothing changes."""
        revision, old = self.revision + 1, {frame.id: frame for frame in self.frames}
        changes["frames"] = tuple(
            frame if frame is old.get(frame.id) else frame.but(revision=revision)
            for frame in frames
        )
        if all(getattr(self, field) == value for field, value in changes.items()):
            return self
        return self.model_copy(update=changes | {"revision": revision})


def with_frames(head: Mapping[str, object], frames_json: bytes) -> bytes:
    """Frames are encoded one by one: one call for all would hold the GIL, and every stream, up."""
    return b'%s,"frames":[%s]}' % (orjson.dumps(head)[:-1], frames_json)
