"""A replica's state in a file: a first line that names the format, and then one update."""

import asyncio
import hashlib
import logging
from pathlib import Path

import orjson

from wsserver.client.state import State, apply
from wsserver.client.watch import Watch
from wsserver.errors import SetupError, WsserverError
from wsserver.formatting import exact_timestamp
from wsserver.limits import RENDERING_LIMITS
from wsserver.prompt.bundle import BundledPrompt
from wsserver.prompt.packing import chosen_files, files_of, pack, pack_candidate, split_into_parts
from wsserver.results import Json
from wsserver.sources.disk import replace_file

logger = logging.getLogger("wsserver")

FIRST_LINE = b"wsserver replica cache 1"
_BODY_START = b'{"label":'


def load(path: Path, label: str) -> tuple[State, float] | None:
    """The state and when it was saved. Raises SetupError for a file that must be left alone."""
    try:
        with path.open("rb") as file:
            line = file.readline(100).removeprefix(b"\xef\xbb\xbf")
            is_ours = _may_be_ours(line) and not (line.isspace() and file.peek(1))
            if not (is_ours or _is_damaged_first_line(line, file.peek(len(_BODY_START)))):
                raise SetupError(f"{path} is not a replica cache that this wsserver can read")
            saved = orjson.loads(file.read())
        # A cache with no checksum is valid: the earliest ones have none.
        if "checksum" in saved and saved.pop("checksum") != _checksum(saved):
            raise ValueError
        if saved["label"] != label:
            raise SetupError(f"{path} is the cache of the label {saved['label']}, not of {label}")
        state = apply(State(), [saved], contents=True)
        # One that was saved from a new, empty store must not beat a fallback.
        has_files = any(map(files_of, state.prompts.values()))
        return (state, path.stat().st_mtime) if has_files else None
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
    # A bundle's prompt is still held if the server has withheld its own.
    prompts = [each for each in state.prompts.values() if not isinstance(each, BundledPrompt)]
    held = [*prompts, *(each.prompt for each in state.candidates.values())]
    files = {file.digest: file for prompt in held for file in files_of(prompt)}
    splits = {each.split for each in state.candidates.values()}
    files |= {file.digest: file for split in splits for file in chosen_files(split)}
    update = {
        "label": label,
        "revision": state.revision,
        "stamp": state.stamp,
        "time": exact_timestamp(state.time) if state.time else None,
        "limits": {name: getattr(state.limits, name) for name in RENDERING_LIMITS},
        "put": [pack(prompt) for prompt in prompts],
        "delete": [],
        "candidates": [pack_candidate(each) for each in state.candidates.values()],
        "contents": [part for file in files.values() for part in split_into_parts(file)],
    }
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        body = orjson.dumps({**update, "checksum": _checksum(update)})
        replace_file(path, b"%b\n%b\n" % (FIRST_LINE, body), mode=0o600, durable=True)
    except OSError as error:
        logger.warning("Cannot write the cache %s: %s", path, error.strerror)


async def keep_saving(watch: Watch, path: Path) -> None:
    """Save each state, skipping those that pass during a save. Raises when the watch ends."""
    saved = 0
    while True:
        await watch.wait_until(lambda: watch.updates > saved)  # noqa: B023
        saved = watch.updates
        await asyncio.to_thread(save, path, watch.label, watch.state)


def _may_be_ours(first_line: bytes) -> bool:
    """A crash can leave a file cut short, or with NULs or 0xFF in place of any of its blocks."""
    return FIRST_LINE.startswith(first_line.rstrip(b"\0\xff").strip())


def _is_damaged_first_line(line: bytes, rest: bytes) -> bool:
    """Whether a cache's body follows a line that names no format, not even a later one."""
    return rest.startswith(_BODY_START) and not line.startswith(FIRST_LINE[:-1])


def _checksum(update: Json) -> str:
    """Digests cover the files. This also covers names, versions and descriptions."""
    return hashlib.sha256(orjson.dumps(update)).hexdigest()
