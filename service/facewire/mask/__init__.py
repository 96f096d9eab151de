"""The deformable 3D mask: head pose and expression."""
