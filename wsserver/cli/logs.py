"""The log of a running server, on standard error."""

import logging
from datetime import UTC, datetime

import orjson

from wsserver.terminal import printable


class _ForPeople(logging.Formatter):
    def __init__(self) -> None:
        super().__init__("%(asctime)s %(levelname)-7s %(message)s", "%H:%M:%S")

    def format(self, record: logging.LogRecord) -> str:
        # Indented, so that no line of users' text can pass for a record of its own.
        return printable(super().format(record)).replace("\n", "\n    ")


class _AsJson(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        fields = {
            "time": datetime.fromtimestamp(record.created, UTC),
            "level": record.levelname.lower(),
            "logger": record.name,
            "message": printable(super().format(record)),
        }
        return orjson.dumps(fields, option=orjson.OPT_UTC_Z).decode()


def log_to_stderr(format: str, level: str) -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(_AsJson() if format == "json" else _ForPeople())
    # Only ours: at lower levels, libraries log frames, which hold arguments and tokens.
    logging.basicConfig(handlers=[handler], level=max(logging.WARNING, _number(level)))
    logging.getLogger("wsserver").setLevel(_number(level))
    logging.captureWarnings(True)


def _number(level: str) -> int:
    return logging.getLevelNamesMapping()[level.upper()]
