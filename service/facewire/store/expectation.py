"""What a write expects to find, so that it overwrites nothing that its sender has not seen."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Self

from facewire.errors import ChangedError, ConflictError


def etag(identity: str, revision: int | None = None) -> str:
    return f'"{identity}"' if revision is None else f'"{identity}.{revision}"'


@dataclass(frozen=True)
class Expectation:
    """The values of If-Match and If-None-Match. A tag with no revision matches at any."""

    one_of: str | None = None
    none_of: str | None = None

    @classmethod
    def exactly(cls, identity: str | None) -> Self:
        """None expects that nothing is there."""
        return cls(none_of="*") if identity is None else cls(one_of=identity)

    def check(self, what: str, present: str | None) -> None:
        """`present` is the ETag of what is there now, if anything is."""
        tags = {"*", *_tags(present), *_identities(present)} if present else set()
        if self.one_of is not None and not tags & _tags(self.one_of):
            fate = "changed" if present else "deleted"
            raise ChangedError(f"{what} has been {fate} since you read it")
        if tags & _tags(self.none_of):
            raise ChangedError(f"{what} exists already")

    def at_any_revision(self) -> Self:
        return replace(self, one_of=self.one_of and ",".join(_identities(self.one_of)))


ANYTHING = Expectation()


@contextmanager
def unless_forced(force: bool) -> Iterator[None]:
    """Around the check before a deletion: only `force` removes what cannot be read."""
    try:
        yield
    except ConflictError as error:
        if not force:
            raise ConflictError(f"{error}, unless you add force=true") from None


def _tags(header: str | None) -> set[str]:
    """A proxy that compresses marks tags as weak; they name the same revision even so."""
    return {tag.strip().removeprefix("W/").strip('"') for tag in (header or "").split(",")}


def _identities(header: str | None) -> set[str]:
    return {tag.partition(".")[0] for tag in _tags(header)}
