"""Labels with their pictures, in and out. Each format has a module, which `known` lists."""

from facewire.formats.label_sets.export import write_zip
from facewire.formats.label_sets.known import FORMATS
from facewire.formats.label_sets.reading import read_bundle, read_labels

__all__ = ["FORMATS", "read_bundle", "read_labels", "write_zip"]
