"""The life of a face in a stream: find, follow, judge, smooth, lose and refind."""
