"""Results, as files (listed in `batch.WRITERS`) and as packets for other programs."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import BinaryIO

from facewire.formats.media.frame import DecodedFrame
from facewire.tracking.model import Model
from facewire.tracking.result import Result

Write = Callable[[DecodedFrame, Result], None]
# Takes the open file, the model and the most faces that were asked for.
Writer = Callable[[BinaryIO, Model, int], AbstractContextManager[Write]]
