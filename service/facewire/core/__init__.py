"""What every model stands on: finding a face, locating and judging it, and reading it."""
