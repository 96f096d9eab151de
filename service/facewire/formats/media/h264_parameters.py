"""What an H.264 sequence parameter set asks of a decoder; FFmpeg tells only after it has paid."""

from typing import NamedTuple

from facewire.errors import InputError

_BASELINE, _MAIN, _EXTENDED, _HIGH = 66, 77, 88, 100
_MACROBLOCK_PX = 16
_MOST_BYTES = 512  # the fields that are read here come first


class SequenceNeeds(NamedTuple):
    width: int  # in whole macroblocks, before cropping
    height: int
    references: int  # frames kept to predict from


class _Bits:
    def __init__(self, data: bytes) -> None:
        self._left = "".join(f"{byte:08b}" for byte in data)

    def take(self, count: int = 1) -> int:
        if len(self._left) < count:
            raise InputError("the H.264 sequence parameters are damaged")
        taken, self._left = self._left[:count], self._left[count:]
        return int(taken, 2)

    def number(self) -> int:
        """An Exp-Golomb code: some zeros, then a number of one bit more than those."""
        zeros = len(self._left) - len(self._left.lstrip("0"))
        if zeros > 31:
            raise InputError("the H.264 sequence parameters are damaged")
        return self.take(2 * zeros + 1) - 1

    def signed(self) -> int:
        code = self.number()
        return (code + 1) // 2 if code % 2 else -code // 2


def read_sequence(payload: bytes) -> SequenceNeeds:
    """`payload` follows the NAL unit's first byte. Only 8-bit progressive 4:2:0 is taken."""
    bits = _Bits(payload[:_MOST_BYTES].replace(b"\0\0\3", b"\0\0"))
    profile, _constraints_and_level, _id = bits.take(8), bits.take(16), bits.number()
    if profile not in (_BASELINE, _MAIN, _EXTENDED, _HIGH):
        raise InputError(f"expected H.264's Baseline, Main or High profile, got number {profile}")
    if profile == _HIGH:
        _skip_sample_format(bits)
    _skip_frame_numbering(bits)
    references, _gaps_allowed = bits.number(), bits.take()
    width, height = (_MACROBLOCK_PX * (bits.number() + 1) for _ in range(2))
    if not bits.take():
        raise InputError("expected progressive H.264, got interlaced")
    return SequenceNeeds(width, height, references)


def _skip_sample_format(bits: _Bits) -> None:
    if bits.number() > 1 or bits.number() or bits.number():  # chroma, then bits beyond 8
        raise InputError("expected H.264 in 8-bit 4:2:0")
    _lossless, has_scaling_lists = bits.take(), bits.take()
    for length in (*[16] * 6, 64, 64) if has_scaling_lists else ():
        scale = 8
        for _ in range(length if bits.take() else 0):
            if not (scale := (scale + bits.signed()) % 256):
                break


def _skip_frame_numbering(bits: _Bits) -> None:
    _frame_number_bits, order_kind = bits.number(), bits.number()
    if order_kind == 0:
        bits.number()
    elif order_kind == 1:
        _always_zero, *_offsets = bits.take(), bits.signed(), bits.signed()
        for _ in range(bits.number()):
            bits.signed()
