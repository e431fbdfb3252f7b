"""What a caller and the log each learn of an exception that we did not mean to raise."""

import logging
import re
import secrets
import traceback
from collections.abc import Iterator
from itertools import islice
from typing import Any

from wsserver.errors import InternalError, WsserverError

logger = logging.getLogger("wsserver")

_FRAME = re.compile(r'[ |+]*File "')
# An exception may quote only the start of a value. Shorter ones turn up in any text.
_PREFIX_LENGTH = 12
_SHORTEST = 4
_MAX_VALUES = 1000


def public_error(error: BaseException, params: Any) -> WsserverError:
    """The error to answer with. One of ours passes as it is; any other is logged and hidden."""
    if isinstance(error, WsserverError):
        return error
    reference = secrets.token_hex(4)
    arguments = params.get("arguments") if isinstance(params, dict) else None
    logger.error("Internal error, reference %s\n%s", reference, _traceback(error, arguments))
    return InternalError(f"Internal error; the server's log has reference {reference}")


def _traceback(error: BaseException, arguments: Any) -> str:
    starts = [text[:_PREFIX_LENGTH] for text in islice(_values(arguments), _MAX_VALUES)]
    private = {*starts, *(repr(start)[1:-1] for start in starts)}
    parts = []
    for part in traceback.format_exception(error):
        if not _FRAME.match(part) and any(value in part for value in private):
            kind = re.match(r"[\w.]+: ", part)
            part = f"{kind[0] if kind else ''}(withheld, as it quotes an argument)\n"
        parts.append(part)
    return "".join(parts).rstrip()


def _values(data: Any) -> Iterator[str]:
    pending = [data]
    while pending:
        item = pending.pop()
        if isinstance(item, dict | list):
            pending.extend(item.values() if isinstance(item, dict) else item)
        elif item is not None and len(text := str(item)) >= _SHORTEST:
            yield text
