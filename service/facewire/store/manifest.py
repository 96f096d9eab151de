"""A dataset's index, and the edits to it. Each edit gives a new value and touches no file."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Annotated, Literal, Self

from pydantic import BaseModel, Field, computed_field

from facewire.errors import InputError, NotFoundError
from facewire.formats.label_sets import check_limits, video_frame_of
from facewire.formats.label_sets.label_file import MAX_COORDINATE_PX, Annotation, Mark, check_name
from facewire.shapes.scheme import PointScheme

Coordinate = Annotated[float, Field(ge=-MAX_COORDINATE_PX, le=MAX_COORDINATE_PX)]
Position = Annotated[tuple[Coordinate, ...], Field(min_length=2, max_length=2)]  # x, y


class FrameLabels(BaseModel, frozen=True):
    id: int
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


class Frame(FrameLabels, frozen=True):
    file: str
    taken_from: str | None = None  # the video's file, for a suggested frame

    def annotation(self, names: Sequence[str]) -> Annotation:
        rows = zip(names, self.points, self.hidden, strict=True)
        marks = {name: Mark(xy[0], xy[1], hidden) for name, xy, hidden in rows if xy}
        return Annotation(self.name, marks, (self.width, self.height))


class Manifest(BaseModel, frozen=True):
    version: Literal[1] = 1
    points: tuple[str, ...]
    outlines: tuple[tuple[int, ...], ...]
    frames: tuple[Frame, ...] = ()
    video: str | None = None  # its file, which is named after its contents
    next_id: int = 0  # a deleted frame's id is not used again

    @classmethod
    def empty(cls, scheme: PointScheme) -> Self:
        return cls(points=scheme.names, outlines=scheme.outlines)

    @property
    def scheme(self) -> PointScheme:
        return PointScheme(self.points, self.outlines)

    @property
    def files(self) -> set[str]:
        return {frame.file for frame in self.frames} | ({self.video} if self.video else set())

    @property
    def labelled(self) -> list[Frame]:
        """The frames to train on and to export."""
        frames = [frame for frame in self.frames if frame.confirmed and any(frame.points)]
        if not frames:
            raise InputError("the dataset has no confirmed frame with points; confirm some first")
        return frames

    def frame(self, frame_id: int) -> Frame:
        for frame in self.frames:
            if frame.id == frame_id:
                return frame
        raise NotFoundError(f"the dataset has no frame {frame_id}")

    def adding(self, new: Mapping[str, Annotation], taken_from: str | None = None) -> Self:
        """`new` is keyed by the pictures' files. Frames taken from a video await confirmation."""
        frames = list(self.frames)
        for frame_id, (file, annotation) in enumerate(new.items(), self.next_id):
            marks = [annotation.marks.get(name) for name in self.points]
            width, height = annotation.size or (0, 0)
            frame = Frame(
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
        check_limits(len(frames), sum(frame.width * frame.height for frame in frames))
        return self._with(frames, next_id=self.next_id + len(new))

    def editing(self, frame_id: int, edit: FrameEdit) -> Self:
        old = self.frame(frame_id)
        self._require([*edit.points, *edit.hidden])
        points = tuple(map(edit.points.get, self.points, old.points))
        hidden = zip(points, map(edit.hidden.get, self.points, old.hidden), strict=True)
        changes = {"points": points, "hidden": tuple(map(all, hidden)), "confirmed": edit.confirmed}
        return self._with(old.model_copy(update=changes) if f is old else f for f in self.frames)

    def without(self, frame_id: int) -> Self:
        old = self.frame(frame_id)
        return self._with(frame for frame in self.frames if frame is not old)

    def confirming_all(self) -> Self:
        return self._with(frame.model_copy(update={"confirmed": True}) for frame in self.frames)

    def editing_points(self, edit: PointsEdit) -> Self:
        self._require([*edit.remove, *edit.rename])
        removed = set(edit.remove)
        kept = [place for place, name in enumerate(self.points) if name not in removed]
        names = [edit.rename.get(self.points[place], self.points[place]) for place in kept]
        scheme = PointScheme(tuple(check_name(name, "point") for name in (*names, *edit.add)))
        moved = {old: new for new, old in enumerate(kept)}
        lines = (tuple(moved[point] for point in line if point in moved) for line in self.outlines)

        def rearranged(frame: Frame) -> Frame:
            points = (*(frame.points[place] for place in kept), *[None] * len(edit.add))
            hidden = (*(frame.hidden[place] for place in kept), *[False] * len(edit.add))
            return frame.model_copy(update={"points": points, "hidden": hidden})

        outlines = tuple(line for line in lines if len(set(line)) > 1)
        return self._with(map(rearranged, self.frames), points=scheme.names, outlines=outlines)

    def with_video(self, video: str | None) -> Self:
        def relinked(frame: Frame) -> Frame:
            if video is None or frame.taken_from in (None, video):
                return frame
            # A name such as frame00042.png would claim a place in the new video.
            return frame.model_copy(update={"name": f"earlier{frame.id:05}.png"})

        return self._with(map(relinked, self.frames), video=video)

    def _require(self, names: Iterable[str]) -> None:
        if unknown := set(names) - set(self.points):
            raise InputError(f"the dataset has no point named {min(unknown)[:99]!r}")

    def _with(self, frames: Iterable[Frame], **changes: object) -> Self:
        return self.model_copy(update={"frames": tuple(frames), **changes})
