"""Many videos into tables, events, summaries and a report."""
