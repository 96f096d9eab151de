"""Frames from videos, pictures, cameras and streams."""
