"""From proposals to faces: fit from each, and keep those that the judge confirms."""

import math
from collections.abc import Iterable, Sequence

import numpy as np

from facewire.core import scans
from facewire.core.frame import Frame
from facewire.core.judge import Sighting
from facewire.core.locator import Fit
from facewire.core.model import FIND_DRIFT, Core
from facewire.core.observer import Observer
from facewire.core.proposals import Proposals, Scan, best_of_each_place
from facewire.core.viola_jones import shows_frontal_face
from facewire.shapes.procrustes import Similarity
from facewire.types import Points

_SECONDED = 2.0  # the log-odds that it adds when Viola-Jones agrees
_BEYOND_DOUBT = 3.0  # log-odds past `sure`, at which no other start is tried in that place
# Face units, over the picture's shorter side: the least at which other rolls are tried; a large
# face, which has few places to be; and one that fills the picture.
LEAST_ROLLED, _LARGE, _CLOSE_UP = 1 / 8, 1 / 7, 1 / 2
_LEAPS_UNITS = (0.5, -0.5, 0.5j, -0.5j)
_LAST_STARTS, _MOST_VOTES, _SAME_FIT_UNITS = 24, 3, 0.25
_NUDGES = [Similarity(1 + 0.06 * 1j**n, 0.07 * 1j ** (n + 0.5)) for n in range(4)]
_OVERLAP_UNITS, _SIZES_AT_ONCE = 0.7, 3
_FITS_A_TRY = 4


def overlap(one: Similarity, other: Similarity) -> bool:
    """Two heads can be cheek to cheek, but a face upside down on another shares its eyes."""
    opposed = (one.factor * other.factor.conjugate()).real < 0
    units = 2 * _OVERLAP_UNITS if opposed else _OVERLAP_UNITS
    return abs(one.shift - other.shift) < units * max(one.scale, other.scale)


class Finder:
    """Looks in one frame for faces other than `known`, and answers the most prominent first.

    It starts no more work once it has done `most_fits`, with scans counted as the fits that they
    cost. A count, unlike a clock, gives the same faces on any machine.
    """

    def __init__(
        self,
        core: Core,
        observer: Observer,
        frame: Frame,
        known: list[Similarity],
        most_fits: float,
    ) -> None:
        self._observer, self._frame, self._known = observer, frame, known
        self._needs, self._proposer = core.thresholds, core.proposer
        self._seen: list[Sighting] = []
        self._room, self.fits_left = 0, most_fits

    def everywhere(self, room: int) -> list[Sighting]:
        """Large faces first and upright ones first, since the others cost the most."""
        (width, height, _), needs, self._room = self._frame.canvas, self._needs, room
        sizes_px = scans.sizes_px(width, height, scans.PICTURE_DETAIL_PX)
        side_px = min(width, height)
        for first in range(0, len(sizes_px), _SIZES_AT_ONCE):
            if sizes_px[first] * scans.SIZE_STEP**0.5 < self._least_px(needs.sure):
                return self._faces(needs.sure)
            octave_px = sizes_px[first : first + _SIZES_AT_ONCE]
            self._cover(octave_px, scans.UPRIGHT, 4 + 3 * room, needs.proposed)
        if len(self._faces(needs.sure)) < room:
            rolled_px = [it for it in sizes_px if it > LEAST_ROLLED * side_px]
            self._cover(rolled_px, scans.ROLLED, 6, needs.proposed)
        faces = self._faces(needs.pictured)
        if faces or self._known:
            return faces
        # Before calling a picture empty, try even the poorest proposals of large faces.
        large_px = [it for it in sizes_px if it > _LARGE * side_px]
        self._proposer = self._proposer.unscreened()
        self._cover(large_px, scans.UPRIGHT, _LAST_STARTS, -math.inf)
        close_up = Similarity(_CLOSE_UP * side_px + 0j, complex(width, height) / 2)
        self._try(close_up(self._proposer.shapes[0].copy()))
        self._seen = [self._with_hints(it, _LARGE * side_px) for it in self._seen]
        faces = self._faces(needs.sure, seconding=False)
        return [it for it in faces if it.fit.placement.scale > _LARGE * side_px][:1]

    def near(self, last: Fit, leaping: bool) -> list[Sighting]:
        # Its own shape is the better start for a face too covered or blurred to be proposed.
        self._try(last.points_px)
        if self._is_free(last.placement):
            around = scans.around(self._frame.to_image.after(last.placement))
            self._scan(around, self._needs.swept, 2)
        for by in _LEAPS_UNITS if leaping else ():
            leap = Similarity(1 + 0j, last.placement.factor * by)
            if self.fits_left > 0 and self._is_free(leap.after(last.placement)):
                self._try(leap(last.points_px))
        return self._faces(self._needs.likely, seconding=False)[:1]

    def sweep(self, due: Iterable[Scan], room: int) -> list[Sighting]:
        self._scan(due, self._needs.swept, room + 2)
        return self._faces(self._needs.sure)

    def _cover(
        self, sizes_px: list[float], rolls_rad: Sequence[float], most: int, least_log_odds: float
    ) -> None:
        width, height, _ = self._frame.canvas
        each = (scans.covering(width, height, size_px, rolls_rad) for size_px in sizes_px)
        self._scan((scan for some in each for scan in some), least_log_odds, most)

    def _scan(self, where: Iterable[Scan], least_log_odds: float, most: int) -> None:
        proposals = Proposals(self._proposer, self._frame, least_log_odds)
        for scan in where:
            proposals.add(scan)
            self.fits_left -= scan.cost
            if self.fits_left < (_FITS_A_TRY if proposals else 0):
                break
        free = (it for it in proposals if self._is_free(it.placement))
        for rank, (_, view, at) in enumerate(best_of_each_place(free, most)):
            # An earlier start may have taken the place since, or the room.
            wanted = at.scale * scans.SIZE_STEP > self._least_px(self._needs.sure + _BEYOND_DOUBT)
            if wanted and (self.fits_left > 0 or not rank) and self._is_free(at):
                self._try(at(self._proposer.shapes[view].copy()))

    def _least_px(self, least_log_odds: float) -> float:
        """The size that a face must have to get a place, if those that were seen fill the room."""
        faces = self._faces(least_log_odds, seconding=False)
        return faces[self._room - 1].fit.placement.scale if 0 < self._room <= len(faces) else 0.0

    def _is_free(self, placement: Similarity) -> bool:
        certain = self._needs.sure + _BEYOND_DOUBT
        taken = self._known + [it.fit.placement for it in self._seen if it.log_odds > certain]
        return not any(overlap(placement, place) for place in taken)

    def _try(self, start_px: Points) -> None:
        fits_before = self._observer.fits
        seen = self._observer.sight(self._frame, start_px, FIND_DRIFT)
        if seen and seen.log_odds > self._needs.kept:  # a start may be far off: go on
            seen = self._observer.sight(
                self._frame, seen.fit.points_px, FIND_DRIFT, seen.fit.mirrored
            )
        if seen:
            self._seen.append(self._tested(seen))
        self.fits_left -= self._observer.fits - fits_before

    def _tested(self, seen: Sighting) -> Sighting:
        """A face is found again from starts around it. A chance likeness seldom is."""
        if not self._needs.kept < seen.log_odds < self._needs.sure + _BEYOND_DOUBT:
            return seen
        at, scores = seen.fit.placement, [seen.log_odds]
        for nudge in _NUDGES:
            start_px = at.after(nudge)(at.undo(seen.fit.points_px))
            # In the other mirror, the same pixels give a second opinion.
            log_odds, *_ = self._observer.glimpse(
                self._frame, start_px, drift=math.inf, mirrored=not seen.fit.mirrored
            )
            scores.append(max(log_odds, self._needs.hopeful))
        return seen._replace(log_odds=sum(scores) / len(scores))

    def _with_hints(self, seen: Sighting, large_px: float) -> Sighting:
        """Many starts lead to the same fit of a face, but seldom to that of a chance likeness.

        And a face with twice the area has half as many places in which to be a mistake.
        """
        at = seen.fit.placement
        others = (it for it in self._seen if it is not seen and it.log_odds > 0)
        apart_px = (abs(np.subtract(it.fit.placement, at)).sum() for it in others)
        votes = sum(it < _SAME_FIT_UNITS * at.scale for it in apart_px)
        fewer_places = 2 * math.log(min(at.scale / large_px, _CLOSE_UP / _LARGE))
        return seen._replace(log_odds=seen.log_odds + min(int(votes), _MOST_VOTES) + fewer_places)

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
