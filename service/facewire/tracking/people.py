"""Who is who in one stream. Signatures stay in this memory, and go with the tracker."""

import math
from itertools import count

import numpy as np

from facewire.core.locator import Fit
from facewire.core.model import Core
from facewire.core.proposals import same_place
from facewire.held import hold
from facewire.kernels import kernel, unit_into
from facewire.mask.channels import CHANNELS
from facewire.mask.head import Head
from facewire.types import Floats

MOST_ABSENT = 32
NO_NEUTRAL = np.zeros(len(CHANNELS), np.float32)
_VIEWS, _VIEW_DEG = 5, 30.0
_RECENT_SHARE, _LEAST_SHARE = 0.3, 0.02  # that a new signature takes of the last ones, and a view's
_STRIKES = 3  # signatures in a row that must be another's
_NEW_SIGNATURES = 15  # until it has so many, a newcomer may turn out to be known
# Between signatures: of a face that is well known, of a new one, and of one that is in doubt. A
# change of its look counts as time too.
_CALM_GAP_S, _NEW_GAP_S, _ALERT_GAP_S, _CHANGE_S = 0.3, 0.11, 0.05, 2.5
# A change of look in one frame that is this large, and so many times the usual, may be a cut.
_JOLT, _JOLT_TIMES = 0.06, 6.0
_FIRST_LIKENESS = 0.65
_SUDDEN_FALL = 0.29  # in likeness, from what is usual for a followed face, that marks another
_FALL_A_DEG, _POSE_NOISE_DEG = 0.015, 8.0  # and more for each degree that the head has turned
_PROFILE_DEG = 70.0  # past it a look changes so fast with the turn that only a jolt marks another
_CROWDING = 0.05  # the likeness that each doubling of the absent adds
_CLEARLY = 0.1  # by how much an absent person must be more alike, to take over
# A face that comes back to its place soon needs less likeness. The place widens with time.
_INSTANT_S = 0.15
_PLACE_S, _PLACE_UNITS, _ROAM_UNITS_S, _WIDEST_UNITS = 3.0, 2.5, 8.0, 6.0


class Person:
    last: Fit  # where they were when they left

    def __init__(self, core: Core) -> None:
        self.id = 0  # given when the face is first reported
        self.head, self.neutral = hold(Head.of(core.mask)), NO_NEUTRAL
        self.rest = np.zeros_like(NO_NEUTRAL)  # learned slowly, on top of the neutral face
        self.next_signature_s, self.jolted, self._usual_change = 0.0, False, 0.0
        self.proven = False  # until then it may be a pattern on a wall, and yields to a sure face
        self.chosen = False  # by the user, and so it does not yield to a larger face
        self.has_claim = False  # to the place that it lost
        self.missing_s = 0.0
        self.strikes = 0
        self.cut_from: int | None = None  # the id whose place this one took in mid-track
        self._last_pose_deg = 0j  # yaw and pitch at the last signature
        self.usual_likeness = _FIRST_LIKENESS  # of each signature to those before it
        # A mean for each view, and then one of the last few.
        self._means = np.zeros((_VIEWS + 1, core.reader.identity.last.shape[1]), np.float32)
        self._units = self._means.copy()
        self._counts = [0] * _VIEWS

    @property
    def signature_count(self) -> int:
        return sum(self._counts)

    @property
    def signature(self) -> Floats:
        """Of all that has been seen of them; zeros if they were never seen plainly."""
        whole = np.array(self._counts, np.float32) @ self._means[:-1]
        return np.asarray(whole / (np.linalg.norm(whole) + 1e-9))

    def likeness(self, signature: Floats) -> float:
        """To the likest view. After a jolt, the last few signatures have half the say."""
        each = self._units.dot(signature).tolist()
        return float((max(each) + each[-1]) / 2 if self.jolted else max(each))

    def is_due(self, change: float, elapsed_s: float) -> bool:
        """Whether this frame's signature should be taken."""
        if change > _JOLT and change > _JOLT_TIMES * self._usual_change:
            self.jolted, self.next_signature_s = True, 0.0
        self._usual_change += _RECENT_SHARE * (change - self._usual_change)
        self.next_signature_s -= elapsed_s + _CHANGE_S * change
        return self.next_signature_s < 0

    def least_likeness(self, pose_deg: complex, most: float) -> float:
        """That the next signature needs: less if the head has turned, most of all to a new view."""
        turned_deg = abs(pose_deg - self._last_pose_deg)
        if self._counts[_view_of(pose_deg)] > _STRIKES:
            turned_deg = min(turned_deg, _VIEW_DEG)
        if self.jolted:  # two people in one pose are read as some degrees apart
            return most - _FALL_A_DEG * max(turned_deg - 2 * _POSE_NOISE_DEG, 0)
        if abs(pose_deg) > _PROFILE_DEG:
            return -1.0
        fall = _SUDDEN_FALL + _FALL_A_DEG * max(turned_deg - _POSE_NOISE_DEG, 0)
        return min(self.usual_likeness - fall, most)

    def learn(self, signature: Floats, pose_deg: complex) -> None:
        view, self._last_pose_deg = _view_of(pose_deg), pose_deg
        self._counts[view] += 1
        _blend(
            self._means[view],
            self._units[view],
            signature,
            max(1 / self._counts[view], _LEAST_SHARE),
        )
        _blend(self._means[-1], self._units[-1], signature, _RECENT_SHARE)

    def take_over(self, newcomer: "Person") -> None:
        """What the user said of a newcomer who has turned out to be this person."""
        self.proven, self.chosen = self.proven or newcomer.proven, self.chosen or newcomer.chosen
        if newcomer.neutral is not NO_NEUTRAL:
            self.neutral, self.rest[:] = newcomer.neutral, newcomer.rest

    def was_near(self, fit: Fit) -> bool:
        units = min(_PLACE_UNITS + _ROAM_UNITS_S * self.missing_s, _WIDEST_UNITS)
        return self.missing_s < _PLACE_S and same_place(self.last.placement, fit.placement, units)


class People:
    def __init__(self, core: Core) -> None:
        self._core, self._needs = core, core.thresholds
        self.absent: list[Person] = []
        self._ids = count(1)

    def restart(self) -> None:
        """Forget all but those with a neutral face, and count ids from 1 again."""
        self.absent = [it for it in self.absent if it.neutral is not NO_NEUTRAL]
        for person in self.absent:
            person.id, person.missing_s, person.cut_from = 0, _PLACE_S, None
            person.has_claim = person.proven = person.chosen = False
        self._ids = count(1)

    def name(self, person: Person) -> int:
        person.id = person.id or next(self._ids)
        return person.id

    def leave(self, person: Person, has_claim: bool) -> None:
        person.missing_s, person.has_claim, person.jolted = 0.0, has_claim and person.proven, False
        self.absent.append(person)
        if len(self.absent) > MOST_ABSENT:
            self.absent.remove(
                min(self.absent, key=lambda it: (it.neutral is not NO_NEUTRAL, it.proven))
            )

    def wait(self, elapsed_s: float) -> None:
        for person in self.absent:
            person.missing_s += elapsed_s

    def recognise(self, fit: Fit, signature: Floats | None) -> Person | None:
        """The absent person that this is. `signature` is None for a face not seen plainly."""

        def margin(person: Person) -> float:
            near = person.was_near(fit)
            if (
                person.neutral is not NO_NEUTRAL
                and not person.id
                and (signature is None or not person.signature_count)
            ):
                return 0.001  # after a reset, a neutral face holds unless it is plainly another's
            if signature is None or not person.signature_count:
                apart = abs(person.last.placement.shift - fit.placement.shift) / fit.placement.scale
                return 0.01 / (1 + apart) if near else -1.0
            needed = self._needs.near if near else self._needed_to_be_known()
            # The move that lost a face most likely blurs it too.
            blurred = near and person.missing_s < _INSTANT_S
            return person.likeness(signature) - (needed / 2 if blurred else needed)

        best = max(self.absent, key=margin, default=None)
        return best if best and margin(best) > 0 else None

    def admit(self, known: Person | None) -> Person:
        if known is None:
            return Person(self._core)
        self.absent.remove(known)
        known.strikes, known.usual_likeness = 0, _FIRST_LIKENESS
        known.next_signature_s = 0.0
        return known

    def confirm(self, person: Person, pose_deg: complex, signature: Floats | None) -> Person:
        """Who a followed face is now: `person`, unless it has become, or proves to be, another."""
        if signature is None:  # a face may well look different when it is next seen plainly
            person.usual_likeness = min(person.usual_likeness, _FIRST_LIKENESS)
            person.next_signature_s, person.jolted = _NEW_GAP_S, False
            return person
        own = person.likeness(signature) if person.signature_count else 1.0
        other = max(self.absent, key=lambda it: it.likeness(signature), default=None)
        theirs = other.likeness(signature) if other else 0.0
        if theirs < self._needed_to_be_known():
            other, theirs = None, 0.0
        if other and self._turns_out_to_be(person, other):
            other.take_over(person)
            return self.admit(other)
        if own > person.least_likeness(pose_deg, self._needs.same) and theirs < own + _CLEARLY:
            person.strikes, person.jolted = 0, False
            person.usual_likeness += _RECENT_SHARE * (own - person.usual_likeness)
            person.learn(signature, pose_deg)
            is_new = person.signature_count < _NEW_SIGNATURES
            person.next_signature_s = _NEW_GAP_S if is_new else _CALM_GAP_S
            return person
        person.strikes, person.next_signature_s = person.strikes + 1, _ALERT_GAP_S
        if person.strikes < _STRIKES:
            return person
        other = self.admit(other)
        other.cut_from = person.id
        self.leave(person, has_claim=True)
        return other

    def _needed_to_be_known(self) -> float:
        """The more people there are to be mistaken for, the more likeness it takes."""
        return self._needs.known + _CROWDING * math.log2(max(len(self.absent), 1))

    def _turns_out_to_be(self, person: Person, other: Person) -> bool:
        """A newcomer's first frames are often blurred or turned, and so go unrecognised."""
        count = person.signature_count
        if count >= _NEW_SIGNATURES:
            return False
        needed = (
            self._needs.same + _CLEARLY
            if other.id == person.cut_from
            else self._needed_to_be_known()
        )
        is_blank = not count and person.cut_from is None
        return is_blank or other.likeness(person.signature) > needed


def _view_of(pose_deg: complex) -> int:
    return min(max(round(pose_deg.real / _VIEW_DEG) + _VIEWS // 2, 0), _VIEWS - 1)


@kernel
def _blend(mean: Floats, unit: Floats, signature: Floats, share: float) -> None:
    """Move a mean towards a signature, and keep its direction in `unit`."""
    for i in range(len(mean)):
        mean[i] += share * (signature[i] - mean[i])
    unit_into(unit, mean)
