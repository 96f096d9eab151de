"""The label formats that can be read, and those of them that can be written."""

import re
from collections.abc import Iterable
from typing import Protocol

from facewire.formats.label_sets import coco, cvat, deeplabcut, imglab, label_studio, labelme, pts
from facewire.formats.label_sets.label_file import LabelFile


class LabelReader(Protocol):
    SUFFIX: str
    CLUE: re.Pattern[bytes]  # a file without it is someone else's, even if it is broken or huge

    def read(self, data: bytes, file_name: str) -> LabelFile | None:
        """None for a file that is of another kind after all, or has no points."""


class LabelFormat(LabelReader, Protocol):
    def write(self, labels: LabelFile) -> Iterable[tuple[str, bytes]]:
        """Each file's name and contents."""


FORMATS: dict[str, LabelFormat] = {"pts": pts, "imglab": imglab, "cvat": cvat, "coco": coco}
READERS: dict[str, LabelReader] = {
    **FORMATS,
    "DeepLabCut": deeplabcut,
    "Label Studio": label_studio,
    "labelme": labelme,
}
