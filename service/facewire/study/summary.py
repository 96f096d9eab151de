"""A person's figures for a whole recording, and the reasons to doubt them."""

from collections.abc import Iterator

import numpy as np

from facewire.study.details import Event, Findings, VideoFacts
from facewire.study.events import Events
from facewire.study.head_motion import head_speed
from facewire.study.series import Series
from facewire.tracking.action_units import ACTION_UNITS
from facewire.types import Doubles, Flags

_LEAST_FPS = 15  # a blink can fall between two slower frames
_LEAST_QUALITY, _LEAST_SHARE = 0.5, 0.5
_BRIEF_SHARE = 0.1


def summarise(
    series: Series, events: Events, unit_means: dict[str, float]
) -> dict[str, float | None]:
    """A rate or a share is of the time in which its part of the face was seen; None if never."""
    times, in_view = series.times, series.in_view
    eyes, mouth, head = (~np.isnan(it) for it in (series.closure, series.lip_gap_mm, series.head))

    def per_minute(event: Event, seen: Flags) -> float | None:
        return _ratio(60 * len(events[event]), times.total_s(seen))

    def share(event: Event, seen: Flags) -> float | None:
        seen_s = times.lengths_s * seen
        return _ratio(sum(span.of(seen_s).sum() for span in events[event]), seen_s.sum())

    def mean(values: Doubles) -> float | None:
        return _ratio(np.nansum(values * times.lengths_s), times.total_s(~np.isnan(values)))

    figures = {
        "in_view_s": times.total_s(in_view),
        "in_view_share": _ratio(times.total_s(in_view), times.lengths_s.sum()),
        "eyes_seen_s": times.total_s(eyes),
        "mouth_seen_s": times.total_s(mouth),
        "quality": mean(series.quality),
        "blinks": len(events["blink"]) if eyes.any() else None,
        "blinks_per_min": per_minute("blink", eyes),
        "smile_share": share("smile", ~np.isnan(series.smile)),
        "talk_share": share("talk", mouth),
        "look_away_share": share("look_away", head),
        "nods": len(events["nod"]),
        "nods_per_min": per_minute("nod", head),
        "shakes": len(events["shake"]),
        "shakes_per_min": per_minute("shake", head),
        "head_motion_deg_s": mean(np.abs(head_speed(series))),
    } | {f"{unit}_mean": unit_means.get(unit) for unit in ACTION_UNITS}
    return {name: value and round(value, 3) for name, value in figures.items()}


def doubts(video: VideoFacts, people: list[Findings], was_full: bool) -> Iterator[str]:
    """`was_full` says that more faces were in view than were followed."""
    if not people:
        yield "no face was found"
        return
    if video.frames_with_face < _LEAST_SHARE * video.frames:
        yield f"only {video.frames_with_face / video.frames:.0%} of the frames have a face"
    if round(video.fps) < _LEAST_FPS:
        yield f"at {video.fps:.3g} frames a second, blinks and talking are missed"
    if was_full:
        yield "there are more faces than were followed"
    for one in people:
        figures = {name: value or 0 for name, value in one.summary.items()}
        who, in_view_s = f"person {one.person}", figures["in_view_s"]
        if len(people) > 1 and figures["in_view_share"] < _BRIEF_SHARE:
            yield f"{who} is in view for only {in_view_s:.1f} s, and may be one of the others"
        if figures["quality"] < _LEAST_QUALITY:
            yield f"{who} is small, blurred, dark or covered (quality {figures['quality']:.2f})"
        for part in ("eyes", "mouth"):
            if (seen_s := figures[f"{part}_seen_s"]) < _LEAST_SHARE * in_view_s:
                yield f"the {part} of {who} can be seen for only {seen_s:.1f} s of {in_view_s:.1f}"


def _ratio(part: float, whole: float) -> float | None:
    return float(part / whole) if whole else None
