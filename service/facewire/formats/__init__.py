"""One module for each file format.

Frames come in through `video`, `picture` and `pictures`. Results go out through the writers listed
in `batch.WRITERS`. Label formats are listed in `label_sets.FORMATS`, and share `annotations`.
"""
