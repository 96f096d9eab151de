"""Structured logs: one JSON object a line, on standard error."""

import logging

from pythonjsonlogger.orjson import OrjsonFormatter


def log_as_json(level: str = "info") -> None:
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
