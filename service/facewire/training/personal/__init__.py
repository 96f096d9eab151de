"""Learning one person's tracker from a few labelled frames."""
