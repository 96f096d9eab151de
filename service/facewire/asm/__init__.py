"""The clustered, adaptive Active Shape Model."""
