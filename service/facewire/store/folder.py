"""The data folder: all that the service keeps."""

from pathlib import Path

from facewire.store.datasets import DatasetStore
from facewire.store.disk import Disk
from facewire.store.models import ModelStore


class DataFolder:
    def __init__(self, path: Path) -> None:
        self.disk = Disk(path)
        self.models = ModelStore(self.disk)
        self.datasets = DatasetStore(self.disk)
        self.disk.sweep()
