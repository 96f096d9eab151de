"""From proposals to faces: fit from each, and keep those that the confidence confirms."""

import cmath
from collections.abc import Iterator
from itertools import product

from facewire.boosted.proposer import VIEWS
from facewire.core import scans
from facewire.core.frame import Frame
from facewire.core.model import Core
from facewire.core.proposals import FRONTAL, Proposal, best_of_each_place, viola_jones
from facewire.core.sighting import FIND_DRIFT, LIKELY, SURE, Sighting, settle
from facewire.shapes.patch import PATCH_PX
from facewire.shapes.procrustes import Similarity
from facewire.types import Points

# The log-odds that a face needs. One picture holds far fewer non-faces than a sweep meets.
_IN_A_PICTURE, _LAST_HOPE = 5.0, 3.7
_LARGE = 1 / 7  # a face unit, over the picture's shorter side
_SECONDED = 2.0  # what it adds when Viola-Jones, which learned from other pictures, agrees
_BEYOND_DOUBT = 13.0
_CASCADE_PX = 240
_LEAPS_UNITS = (0, 0.5, -0.5, 0.5j, -0.5j)
_TILTS = (1, cmath.exp(0.4j), cmath.exp(-0.4j))


def overlap(one: Similarity, other: Similarity) -> bool:
    return abs(one.shift - other.shift) < 0.7 * max(one.scale, other.scale)


class Finder:
    """Looks in one frame for faces other than `known`, and answers the most prominent first."""

    def __init__(self, core: Core, frame: Frame, known: list[Sighting]) -> None:
        self._core, self._frame, self._known = core, frame, known
        self._fits: list[Sighting] = []

    def everywhere(self, room: int) -> list[Sighting]:
        image, seen = self._frame.image, []
        for proposals in scans.octaves(self._core.proposer, image):
            # One octave more than is needed, which may hold a better fit of the same face.
            enough = len(self._faces(_IN_A_PICTURE)) >= room
            self._try(self._starts(proposals, 3 if enough else 6 + 3 * room))
            if enough:
                break
            seen += proposals
        if (faces := self._faces(_IN_A_PICTURE)) or self._known:
            return faces
        # Before calling a picture empty, ask Viola-Jones, and start in every view and at a tilt.
        cascades = [p for view in range(VIEWS) for p in viola_jones(image, view, _CASCADE_PX)]
        best = best_of_each_place(cascades, 4) + best_of_each_place(seen, 6)
        for proposal, view, tilt in product(best, range(VIEWS), _TILTS):
            if tilt == 1 or view == proposal.view:
                self._try(self._starts([proposal._replace(view=view)], 1, tilt))
        # There are few places for a large face, and so few chances of a mistake.
        least_px = min(self._frame.width, self._frame.height) * _LARGE
        large = [face for face in self._faces(_LAST_HOPE) if face.placement.scale > least_px]
        return large or self._faces(SURE)

    def near(self, last: Sighting, leap: bool) -> list[Sighting]:
        at = self._frame.to_image.after(last.placement)
        self._try(self._starts(scans.near(self._core.proposer, self._frame.image, at), 2))
        # Its own shape is the better start for a face too tilted or blurred to be proposed.
        leaps = _LEAPS_UNITS if leap else _LEAPS_UNITS[:1]
        self._try(Similarity(1 + 0j, last.placement.factor * by)(last.points_px) for by in leaps)
        return self._faces(LIKELY, seconding=False)[:1]

    def sweep(self, sweep: scans.Sweep, room: int) -> list[Sighting]:
        self._try(self._starts(sweep.advance(self._frame.image, self._frame.elapsed_s), 1 + room))
        return self._faces(SURE)

    def _starts(self, proposals: list[Proposal], most: int, tilt: complex = 1) -> Iterator[Points]:
        to_frame = self._frame.to_image.inverse()
        placed = (p._replace(placement=to_frame.after(p.placement)) for p in proposals)
        for _, view, at in best_of_each_place(
            [p for p in placed if self._is_free(p.placement)], most
        ):
            if self._is_free(at):  # an earlier start may have taken it since
                yield Similarity(at.factor * tilt, at.shift)(
                    self._core.proposer.shapes[view].copy()
                )

    def _is_free(self, at: Similarity) -> bool:
        certain = (fit for fit in self._fits if fit.log_odds > _BEYOND_DOUBT)
        return not any(overlap(at, face.placement) for face in (*self._known, *certain))

    def _try(self, starts: Iterator[Points]) -> None:
        for start_px in starts:
            if fit := settle(self._core.locate, self._frame, start_px, FIND_DRIFT):
                self._fits.append(fit)

    def _faces(self, least_log_odds: float, seconding: bool = True) -> list[Sighting]:
        faces: list[Sighting] = []
        for fit in sorted(self._fits, key=lambda fit: -fit.log_odds):
            if any(overlap(fit.placement, face.placement) for face in self._known + faces):
                continue
            short = least_log_odds - fit.log_odds
            if short <= 0 or (
                seconding and short < _SECONDED and viola_jones(fit.patch, FRONTAL, PATCH_PX // 2)
            ):
                faces.append(fit)
        return sorted(faces, key=self._prominence, reverse=True)

    def _prominence(self, face: Sighting) -> float:
        return face.placement.scale * float(face.visibility(self._frame).mean())
