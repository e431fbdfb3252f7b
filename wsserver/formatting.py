"""Times, and users' text made safe for a terminal or a log."""

import re
import time
from datetime import UTC, datetime

from wsserver.errors import InvalidArguments

# DEL and the C1 controls; line and paragraph separators; bidirectional embeddings, overrides and
# isolates, and the obsolete controls after them. Right-to-left text and emoji need their marks and
# joiners, so those are not here.
_ALLOWED_BY_JSON = "\x7f-\x9f\u2028-\u202e\u2066-\u206f"
_CONTROL_IN_JSON = re.compile(f"[{_ALLOWED_BY_JSON}]")
# Also the C0 controls but tab and newline, and the surrogates of an undecodable file name.
_CONTROL = re.compile(f"[\x00-\x08\x0b-\x1f\ud800-\udfff{_ALLOWED_BY_JSON}]")
_SECONDS_IN = {"s": 1, "m": 60, "h": 3600, "d": 86_400, "w": 604_800}


def printable(text: str) -> str:
    return _CONTROL.sub(lambda found: ascii(found[0])[1:-1], text)


def printable_json(encoded: str) -> str:
    """JSON text with the same value."""
    return _CONTROL_IN_JSON.sub(lambda found: f"\\u{ord(found[0]):04x}", encoded)


def one_line(text: str) -> str:
    return printable(text).replace("\n", "\\n")


def timestamp(seconds: float | None = None) -> str:
    """Of now, or of a time in seconds since 1970."""
    moment = datetime.now(UTC) if seconds is None else datetime.fromtimestamp(seconds, UTC)
    return moment.strftime("%Y-%m-%dT%H:%M:%SZ")


def exact_timestamp(seconds: float) -> str:
    """With milliseconds, as JavaScript writes one."""
    moment = datetime.fromtimestamp(seconds, UTC)
    return moment.isoformat(timespec="milliseconds").replace("+00:00", "Z")


def parse_span(text: str) -> int | None:
    """The seconds in a span such as 30m or 2d. None if it is no span."""
    span = re.fullmatch(r"([0-9]{1,7}) ?([smhdw])", text.strip())
    return int(span[1]) * _SECONDS_IN[span[2]] if span else None


def format_span(seconds: float) -> str:
    """Such as 10m, or 1h 5m 30s."""
    left, parts = round(seconds), []
    for unit in "dhms":
        count, left = divmod(left, _SECONDS_IN[unit])
        parts += [f"{count}{unit}"] * bool(count)
    return " ".join(parts) or "0s"


def parse_since(text: str) -> int | str:
    """A revision, or a timestamp."""
    text = text.strip()
    if re.fullmatch("[0-9]{1,7}", text):
        return int(text)
    if (seconds := parse_span(text)) is not None:
        return timestamp(max(time.time() - seconds, 0))
    try:
        moment = datetime.fromisoformat(text)
        return timestamp(max(moment.replace(tzinfo=moment.tzinfo or UTC).timestamp(), 0))
    except (ValueError, OverflowError):
        raise InvalidArguments(
            f"Invalid since: {text!r}; give a span such as 30m, 2h, 3d or 1w, a time such as "
            f"2026-01-31 or 2026-01-31T12:00+01:00, or a revision"
        ) from None
