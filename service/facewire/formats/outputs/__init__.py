"""Results, as files (listed in `batch.WRITERS`) and as packets for other programs."""
