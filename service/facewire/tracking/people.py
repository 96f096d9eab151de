"""Who is who in one stream. Signatures stay in this memory, and go with the tracker."""

from itertools import count

import numpy as np

from facewire.core.locator import Fit
from facewire.core.model import Core
from facewire.core.proposals import same_place
from facewire.kernels import kernel
from facewire.mask.channels import CHANNELS
from facewire.mask.head import Head
from facewire.types import Floats

MOST_ABSENT = 32
NO_NEUTRAL = np.zeros(len(CHANNELS), np.float32)
_VIEWS, _VIEW_DEG = 5, 30.0
_RECENT_SHARE, _LEAST_SHARE = 0.3, 0.02  # that a new signature takes of the last ones, and a view's
_STRIKES = 2  # signatures in a row that must be another's
_NEW_SIGNATURES = 15  # until it has so many, a newcomer may turn out to be known
_CLEARLY = 0.1  # by how much an absent person must be more alike, to take over
# A face that comes back to its place soon needs less likeness. The place widens with time.
_PLACE_S, _PLACE_UNITS, _ROAM_UNITS_S, _WIDEST_UNITS = 3.0, 2.5, 8.0, 6.0


class Person:
    def __init__(self, core: Core, last: Fit) -> None:
        self.id = 0  # given when the face is first reported
        self.head, self.neutral, self.last = Head(core.mask), NO_NEUTRAL, last
        self.proven = False  # until then it may be a pattern on a wall, and yields to a sure face
        self.chosen = False  # by the user, and so it does not yield to a larger face
        self.has_claim = False  # to the place that it lost
        self.missing_s = 0.0
        self.strikes = 0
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
        return float(max(self._units.dot(signature).tolist()))

    def learn(self, signature: Floats, yaw_deg: float) -> None:
        view = min(max(round(yaw_deg / _VIEW_DEG) + _VIEWS // 2, 0), _VIEWS - 1)
        self._counts[view] += 1
        _blend(
            self._means[view],
            self._units[view],
            signature,
            max(1 / self._counts[view], _LEAST_SHARE),
        )
        _blend(self._means[-1], self._units[-1], signature, _RECENT_SHARE)

    def was_near(self, fit: Fit) -> bool:
        units = min(_PLACE_UNITS + _ROAM_UNITS_S * self.missing_s, _WIDEST_UNITS)
        return self.missing_s < _PLACE_S and same_place(self.last.placement, fit.placement, units)


class People:
    def __init__(self, core: Core) -> None:
        self._core, self._needs = core, core.thresholds
        self.absent: list[Person] = []
        self._ids = count(1)

    def restart(self, present: list[Person]) -> None:
        """Forget all but those with a neutral face, and count ids from 1 again."""
        self.absent = [it for it in self.absent + present if it.neutral is not NO_NEUTRAL]
        for person in self.absent:
            person.id, person.missing_s, person.has_claim = 0, _PLACE_S, False
        self._ids = count(1)

    def name(self, person: Person) -> int:
        person.id = person.id or next(self._ids)
        return person.id

    def leave(self, person: Person, has_claim: bool) -> None:
        person.missing_s, person.has_claim, person.head.fits = (
            0.0,
            has_claim and person.proven,
            False,
        )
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
            if signature is None or not person.signature_count:
                apart = abs(person.last.placement.shift - fit.placement.shift) / fit.placement.scale
                return 0.01 / (1 + apart) if near else -1.0
            return person.likeness(signature) - (self._needs.same if near else self._needs.known)

        best = max(self.absent, key=margin, default=None)
        return best if best and margin(best) > 0 else None

    def admit(self, known: Person | None, fit: Fit) -> Person:
        if known is None:
            return Person(self._core, fit)
        self.absent.remove(known)
        known.strikes = 0
        return known

    def confirm(self, person: Person, fit: Fit, signature: Floats) -> Person:
        """Who a followed face is now: `person`, unless it has become, or proves to be, another."""
        own = person.likeness(signature) if person.signature_count else 1.0
        other = self.recognise(fit, signature) if self.absent else None
        theirs = other.likeness(signature) if other else 0.0
        if other and theirs > self._needs.known and self._turns_out_to_be(person, other):
            return self.admit(other, fit)
        if own > self._needs.same and theirs < own + _CLEARLY:
            person.strikes = 0
            person.learn(signature, fit.yaw_deg)
            return person
        person.strikes += 1
        if person.strikes < _STRIKES:
            return person
        other = self.admit(other, fit)
        self.leave(person, has_claim=True)
        return other

    def _turns_out_to_be(self, person: Person, other: Person) -> bool:
        """A newcomer's first frames are often blurred or turned, and so go unrecognised."""
        count = person.signature_count
        if count >= _NEW_SIGNATURES:
            return False
        return count < _STRIKES or other.likeness(person.signature) > self._needs.known


@kernel
def _blend(mean: Floats, unit: Floats, signature: Floats, share: float) -> None:
    """Move a mean towards a signature, and keep its direction in `unit`."""
    power = 1e-12
    for i in range(len(mean)):
        mean[i] += share * (signature[i] - mean[i])
        power += mean[i] ** 2
    for i in range(len(mean)):
        unit[i] = mean[i] / np.sqrt(power)
