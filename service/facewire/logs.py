"""Structured logs: one JSON object a line, on standard error."""

import logging
import sys
from io import TextIOWrapper

from pythonjsonlogger.orjson import OrjsonFormatter


def log_as_json(level: str = "info") -> None:
    if isinstance(sys.stderr, TextIOWrapper):  # Windows would write a file in its own code page
        sys.stderr.reconfigure(encoding="utf-8", errors="backslashreplace")
    handler = logging.StreamHandler()
    handler.setFormatter(
        OrjsonFormatter(
            ["levelname", "name", "process", "message"],
            rename_fields={"levelname": "level", "name": "logger"},
            timestamp="time",
        )
    )
    logging.basicConfig(level=level.upper(), handlers=[handler], force=True)
    # Below this level uvicorn logs query strings and messages, where tokens and frames would be.
    logging.getLogger("uvicorn").setLevel(logging.WARNING)
