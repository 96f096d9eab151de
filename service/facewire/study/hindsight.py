"""What only the whole recording can tell: who is who, and how each face looks at rest."""

from array import array
from collections import Counter, defaultdict
from itertools import combinations

import numpy as np

from facewire.mask.channels import CHANNELS, HAS_REST
from facewire.tracking.action_units import seen_levels
from facewire.tracking.result import Face, Result
from facewire.types import Doubles, Floats

_FLICKER_S = 0.5
_SAME_EYES_MM = 30  # half the way from one eye to the other
_REST_EVERY = 5  # frames of a face
_REST_PERCENTILE = 20
# More than this is an expression, however long it is held. It is an action unit's first step.
_MOST_REST = 0.2


class Census:
    """Takes note of the tracker's ids, frame by frame."""

    def __init__(self) -> None:
        self._frames: Counter[int] = Counter()
        self._echoes: Counter[int] = Counter()
        self._together: set[tuple[int, int]] = set()
        self._levels: defaultdict[int, array[float]] = defaultdict(lambda: array("f"))

    def note(self, result: Result) -> None:
        self._together.update(combinations(sorted(face.id for face in result.faces), 2))
        for pair in combinations(result.faces, 2):
            if _share_eyes(*pair):
                self._echoes[min(pair, key=lambda face: face.quality or 0).id] += 1
        for face in result.faces:
            if self._frames[face.id] % _REST_EVERY == 0 and face.expression:
                self._levels[face.id].extend(
                    seen_levels(face.expression, face.unseen or ()).tolist()
                )
            self._frames[face.id] += 1

    def hindsight(
        self, signatures: dict[int, Floats], alike: float, frame_count: int, fps: float
    ) -> "Hindsight":
        """Signatures are one person's if their likeness is over `alike`."""
        least_frames = min(_FLICKER_S * fps, frame_count / 2)
        people = [
            ids
            for ids in sorted(self._joined(signatures, alike), key=min)
            if sum(self._frames[it] for it in ids) >= least_frames
        ]
        return Hindsight(people, [self._rest(ids) for ids in people])

    def _joined(self, signatures: dict[int, Floats], alike: float) -> list[list[int]]:
        """The most alike first. Faces that were ever in view together are two people."""
        # A face that is mostly on the eyes of a better one is that face, read a second way.
        ids = sorted(it for it, count in self._frames.items() if self._echoes[it] <= count / 2)
        if not ids:
            return []
        stacked = np.array([signatures[it] for it in ids])
        likeness, groups = np.triu(stacked @ stacked.T, 1), {it: [it] for it in ids}
        pairs = np.argwhere(likeness > alike).tolist()
        for row, column in sorted(pairs, key=lambda pair: -likeness[*pair]):
            one, other = groups[ids[row]], groups[ids[column]]
            both = sorted(one + other)
            if one is not other and self._together.isdisjoint(combinations(both, 2)):
                groups |= dict.fromkeys(both, both)
        return [group for it, group in groups.items() if it == group[0]]

    def _rest(self, ids: list[int]) -> Doubles:
        levels = np.concatenate([self._levels[it] for it in ids]).reshape(-1, len(CHANNELS))
        rest, known = np.zeros(len(CHANNELS)), HAS_REST & ~np.isnan(levels).all(axis=0)
        if known.any():
            rest[known] = np.nanpercentile(levels[:, known], _REST_PERCENTILE, axis=0)
        return rest.clip(0, _MOST_REST)


def _share_eyes(one: Face, other: Face) -> bool:
    if not (one.pose and other.pose):
        return False
    here, there = one.pose.position_mm, other.pose.position_mm
    return bool(np.linalg.norm(here - there * here[2] / there[2]) < _SAME_EYES_MM)


class Hindsight:
    def __init__(self, people: list[list[int]], rests: list[Doubles]) -> None:
        self.person_of = {it: number for number, ids in enumerate(people, 1) for it in ids}
        self._rests = dict(enumerate(rests, 1))

    def correct(self, result: Result) -> None:
        """A channel can only fall towards 0, so rest never turns into the opposite expression."""
        result.faces = [face for face in result.faces if face.id in self.person_of]
        for face in result.faces:
            face.id = self.person_of[face.id]
            if face.expression:
                rest, levels = self._rests[face.id], seen_levels(face.expression, ())
                levels = np.rint(np.maximum(levels - rest, 0) / (1 - rest) * 1000) / 1000
                face.expression = dict(zip(CHANNELS, levels.tolist(), strict=True))
