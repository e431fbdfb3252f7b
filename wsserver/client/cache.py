"""A replica's state in a file: a first line that names the format, and then one update."""

import logging
from datetime import UTC, datetime
from pathlib import Path

import orjson

from wsserver.client.watch import State, apply
from wsserver.errors import SetupError, WsserverError
from wsserver.prompt.packing import files_of, pack, split_into_parts
from wsserver.sources.disk import replace_file

logger = logging.getLogger("wsserver")

FIRST_LINE = b"wsserver replica cache 1"


def load(path: Path, label: str) -> tuple[State, datetime] | None:
    """The state and when it was saved. Raises SetupError for a file that is not ours to replace."""
    try:
        with path.open("rb") as file:
            first_line = file.readline(100).removeprefix(b"\xef\xbb\xbf").strip()
            if not FIRST_LINE.startswith(first_line) or (not first_line and file.read(1)):
                raise SetupError(f"{path} is not a replica cache that this wsserver can read")
            saved = orjson.loads(file.read())
        if saved["label"] != label:
            raise SetupError(f"{path} is the cache of the label {saved['label']}, not of {label}")
        saved_at = datetime.fromtimestamp(path.stat().st_mtime, UTC)
        return apply(State(), [saved], contents=True), saved_at
    except FileNotFoundError:
        return None
    except OSError as error:
        raise SetupError(f"Cannot read the cache {path}: {error.strerror}") from None
    except SetupError:
        raise
    except (WsserverError, ValueError, LookupError, TypeError, AttributeError):
        logger.warning("The cache %s is damaged, and will be written again", path)
        return None


def save(path: Path, label: str, state: State) -> None:
    prompts = state.prompts.values()
    files = {file.digest: file for prompt in prompts for file in files_of(prompt)}
    update = {
        "label": label,
        "revision": state.revision,
        "stamp": state.stamp,
        "limits": {
            "max_render_bytes": state.limits.max_render_bytes,
            "max_loop_steps": state.limits.max_loop_steps,
        },
        "put": [pack(prompt) for prompt in prompts],
        "delete": [],
        "contents": [part for file in files.values() for part in split_into_parts(file)],
    }
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        replace_file(path, b"%b\n%b\n" % (FIRST_LINE, orjson.dumps(update)), mode=0o600)
    except OSError as error:
        logger.warning("Cannot write the cache %s: %s", path, error.strerror)
