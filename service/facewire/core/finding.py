"""From proposals to faces: fit from each, and keep those that the judge confirms."""

import math
from collections.abc import Iterable, Sequence
from itertools import groupby

from facewire.core import scans
from facewire.core.frame import Frame
from facewire.core.judge import Sighting
from facewire.core.locator import Fit
from facewire.core.model import FIND_DRIFT, Core
from facewire.core.proposals import Proposal, Scan, best_of_each_place, propose
from facewire.core.viola_jones import shows_frontal_face
from facewire.shapes.procrustes import Similarity
from facewire.types import Points

_SECONDED = 2.0  # the log-odds that it adds when Viola-Jones agrees
_BEYOND_DOUBT = 3.0  # log-odds past `sure`, at which no other start is tried in that place
# Face units, over the picture's shorter side: the least at which other rolls are tried; and a large
# face, which has few places to be and so few chances to be a mistake.
LEAST_ROLLED, _LARGE = 1 / 8, 1 / 7
_LEAPS_UNITS = (0, 0.5, -0.5, 0.5j, -0.5j)
_LAST_STARTS = 24
_NUDGES = [Similarity(1 + 0.06 * 1j**n, 0.07 * 1j ** (n + 0.5)) for n in range(4)]
_OVERLAP_UNITS = 0.7


def overlap(one: Similarity, other: Similarity) -> bool:
    """Two heads can be cheek to cheek, but a face upside down on another shares its eyes."""
    opposed = (one.factor * other.factor.conjugate()).real < 0
    units = 2 * _OVERLAP_UNITS if opposed else _OVERLAP_UNITS
    return abs(one.shift - other.shift) < units * max(one.scale, other.scale)


class Finder:
    """Looks in one frame for faces other than `known`, and answers the most prominent first."""

    def __init__(self, core: Core, frame: Frame, known: list[Similarity]) -> None:
        self._core, self._frame, self._known = core, frame, known
        self._needs, self._proposer = core.thresholds, core.proposer
        self._seen: list[Sighting] = []

    def everywhere(self, room: int) -> list[Sighting]:
        """Large faces first and upright ones first, since the others cost the most."""
        width, height, _ = self._frame.canvas
        sizes_px, side_px = (
            scans.sizes_px(width, height, scans.PICTURE_DETAIL_PX),
            min(width, height),
        )
        for _, octave in groupby(enumerate(sizes_px), lambda it: it[0] // 3):
            faces, own_px = self._faces(self._needs.sure), [size_px for _, size_px in octave]
            if (
                len(faces) >= room
                and own_px[0] * scans.SIZE_STEP < faces[room - 1].fit.placement.scale
            ):
                return faces
            self._cover(own_px, scans.UPRIGHT, 4 + 3 * room, self._needs.proposed)
        if len(self._faces(self._needs.sure)) < room:
            self._cover(
                [it for it in sizes_px if it > LEAST_ROLLED * side_px],
                scans.ROLLED,
                6,
                self._needs.proposed,
            )
        faces = self._faces(self._needs.pictured)
        if faces or self._known:
            return faces
        # Before calling a picture empty, try even the poorest proposals of large faces.
        large_px = [it for it in sizes_px if it > _LARGE * side_px]
        self._proposer = self._proposer.unscreened()
        self._cover(large_px, scans.UPRIGHT, _LAST_STARTS, -math.inf)
        faces = self._faces(self._needs.large, seconding=False)
        return [it for it in faces if it.fit.placement.scale > _LARGE * side_px]

    def near(self, last: Fit, leap: bool) -> list[Sighting]:
        self._scan(scans.around(self._frame.to_image.after(last.placement)), self._needs.swept, 2)
        # Its own shape is the better start for a face too covered or blurred to be proposed.
        for by in _LEAPS_UNITS if leap else _LEAPS_UNITS[:1]:
            self._try(Similarity(1 + 0j, last.placement.factor * by)(last.points_px))
        return self._faces(self._needs.likely, seconding=False)[:1]

    def sweep(self, due: list[Scan], room: int) -> list[Sighting]:
        self._scan(due, self._needs.swept, room + 1 + len(due) // 3)
        return self._faces(self._needs.sure)

    def _cover(
        self, sizes_px: list[float], rolls_rad: Sequence[float], most: int, least_log_odds: float
    ) -> None:
        width, height, _ = self._frame.canvas
        each = (scans.covering(width, height, size_px, rolls_rad) for size_px in sizes_px)
        self._scan((scan for some in each for scan in some), least_log_odds, most)

    def _scan(self, where: Iterable[Scan], least_log_odds: float, most: int) -> None:
        proposer, to_frame = self._proposer, self._frame.to_image.inverse()
        proposals = [
            Proposal(log_odds, view, to_frame.after(placement))
            for scan in where
            for log_odds, view, placement in propose(
                proposer, self._frame.pixels, scan, least_log_odds
            )
        ]
        for _, view, at in best_of_each_place([it for it in proposals if self._is_free(it)], most):
            if self._is_free(Proposal(0, view, at)):  # an earlier start may have taken it since
                self._try(at(proposer.shapes[view].copy()))

    def _is_free(self, proposal: Proposal) -> bool:
        certain = self._needs.sure + _BEYOND_DOUBT
        taken = self._known + [it.fit.placement for it in self._seen if it.log_odds > certain]
        return not any(overlap(proposal.placement, place) for place in taken)

    def _try(self, start_px: Points) -> None:
        sighting = self._core.sight(self._frame, start_px, FIND_DRIFT)
        if sighting and sighting.log_odds > self._needs.kept:  # a start may be far off: go on
            fit = sighting.fit
            sighting = self._core.sight(self._frame, fit.points_px, FIND_DRIFT, fit.mirrored)
        if sighting:
            self._seen.append(self._tested(sighting))

    def _tested(self, seen: Sighting) -> Sighting:
        """A face is found again from starts around it. A chance likeness seldom is."""
        if not self._needs.kept < seen.log_odds < self._needs.sure + _BEYOND_DOUBT:
            return seen
        scores, at, shape = (
            [seen.log_odds],
            seen.fit.placement,
            seen.fit.placement.undo(seen.fit.points_px),
        )
        for nudge in _NUDGES:
            again = self._core.sight(
                self._frame, at.after(nudge)(shape), math.inf, not seen.fit.mirrored
            )
            scores.append(again.log_odds if again else self._needs.hopeful)
        return seen._replace(log_odds=sum(scores) / len(scores))

    def _faces(self, least_log_odds: float, seconding: bool = True) -> list[Sighting]:
        faces, taken = list[Sighting](), list(self._known)
        for seen in sorted(self._seen, key=lambda it: -it.log_odds):
            short = least_log_odds - seen.log_odds
            if any(overlap(seen.fit.placement, place) for place in taken):
                continue
            if short <= 0 or (
                seconding and short < _SECONDED and shows_frontal_face(seen.fit.patch)
            ):
                faces.append(seen)
                taken.append(seen.fit.placement)
        return sorted(faces, key=_prominence, reverse=True)


def _prominence(face: Sighting) -> float:
    """Cover counts for little, or a bare bystander would come before a masked user."""
    return face.fit.placement.scale * (2 + float(face.visibility.mean()))
