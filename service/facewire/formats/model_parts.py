"""A model's parts as JSON and raw little-endian arrays, each part as its class name and fields.

Renaming a class or a field of a locator or a method needs a new version and a migration.
"""

from collections.abc import Callable
from dataclasses import fields, is_dataclass
from types import UnionType
from typing import Any, get_args, get_origin, get_type_hints

import numpy as np

from facewire.checks import require
from facewire.kernels import frozen


def encode(value: Any, members: dict[str, bytes]) -> Any:
    """Arrays go to `members`."""
    if isinstance(value, np.ndarray):
        name = f"arrays/{len(members)}"
        members[name] = value.astype(value.dtype.newbyteorder("<")).tobytes()
        return {"array": name, "dtype": value.dtype.name, "shape": value.shape}
    if names := field_names(type(value)):
        own = {name: encode(getattr(value, name), members) for name in names}
        return {"kind": type(value).__name__} | own
    if isinstance(value, tuple):
        return [encode(item, members) for item in value]
    return {"kind": type(value).__name__} if is_dataclass(value) else value


def field_names(kind: Any) -> tuple[str, ...]:
    """Of a dataclass or a named tuple."""
    return (
        tuple(it.name for it in fields(kind))
        if is_dataclass(kind)
        else getattr(kind, "_fields", ())
    )


class Decoder:
    """Builds only what the type hints allow; each part then checks its own sizes and indices."""

    def __init__(self, read_member: Callable[[str], bytes]) -> None:
        self._read_member, self._read = read_member, set[str]()

    def decode(self, stored: Any, hint: Any) -> Any:
        options = get_args(hint) if isinstance(hint, UnionType) else (hint,)
        if stored is None and type(None) in options:
            return None
        if is_dataclass(options[0]) or field_names(options[0]):
            kind = {option.__name__: option for option in options}[stored["kind"]]
            hints = get_type_hints(kind)
            return kind(*(self.decode(stored[name], hints[name]) for name in field_names(kind)))
        if get_origin(hint) is tuple:
            return tuple(self.decode(item, get_args(hint)[0]) for item in stored)
        if hint in (int, float, str, bool):
            fits = type(stored) is hint or (hint, type(stored)) == (float, int)
            require(fits, f"expected {hint.__name__}")
            return hint(stored)
        return self._array(stored, np.dtype(_scalar_type(hint)))

    def _array(self, stored: Any, dtype: np.dtype[Any]) -> Any:
        if isinstance(stored, np.ndarray):  # made by a migration
            return frozen(stored.astype(dtype))
        require(stored["dtype"] == dtype.name, f"expected an array of {dtype.name}")
        # Naming one array many times would multiply its size.
        require(stored["array"] not in self._read, "an array is named twice")
        self._read.add(stored["array"])
        array = np.frombuffer(self._read_member(stored["array"]), dtype.newbyteorder("<"))
        require(dtype.kind != "f" or (np.abs(array) < 1e9).all(), "a number is out of range")
        return array.view(dtype).reshape(stored["shape"])


def _scalar_type(hint: Any) -> Any:
    """The np.float32 in NDArray[np.float32], however this NumPy spells that alias."""
    return _scalar_type(get_args(hint)[-1]) if get_args(hint) else hint
