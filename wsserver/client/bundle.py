"""Reads a bundle, for a replica that has no server, or has none yet."""

import json
import os
from datetime import datetime
from pathlib import Path

import orjson

from wsserver.client.state import State, limits_in
from wsserver.client.watch import Staleness
from wsserver.errors import SetupError
from wsserver.prompt.bundle import FORMAT, prompts_in
from wsserver.prompt.names import PRODUCTION


def read_bundle(location: str | os.PathLike[str], label: str | None) -> tuple[str, State]:
    """The label that it serves, and its state. Raises SetupError."""
    path = Path(location).expanduser()
    try:
        data = path.read_bytes()
        # An editor may add a BOM, and Windows PowerShell's `>` writes UTF-16.
        bundle = orjson.loads(data.decode(json.detect_encoding(data)))
        if bundle["format"] > FORMAT:
            raise SetupError(
                f"{path} is a bundle of format {bundle['format']}, and this wsserver reads only "
                f"format {FORMAT}; upgrade it"
            )
        if label and bundle["label"] not in (None, label):
            raise SetupError(f"{path} is the bundle of the label {bundle['label']}, not of {label}")
        state = State(
            prompts=prompts_in(bundle),
            revision=int(bundle["revision"]),
            stamp=str(bundle["stamp"]),
            time=datetime.fromisoformat(bundle["time"]).timestamp(),
            limits=limits_in(bundle["limits"]),
        )
    except OSError as error:
        raise SetupError(f"Cannot read the bundle {path}: {error.strerror}") from None
    except SetupError:
        raise
    except (ValueError, LookupError, TypeError, AttributeError):
        raise SetupError(
            f"{path} is damaged, or is not a bundle; make it again with 'wsserver bundle'"
        ) from None
    return label or bundle["label"] or PRODUCTION, state


def is_newer(bundled: State, cached: State, saved_at: float) -> bool:
    """By time, since a revision of a folder, or of a store that was restored, tells nothing.

    Both times are from the server's clock, so within one history this is the revisions' order.
    The earliest caches hold no time.
    """
    is_same = (bundled.revision, bundled.stamp) == (cached.revision, cached.stamp)
    # A folder's bundle knows nothing of versions or canaries, so it wins only if a prompt differs.
    adds_nothing = not bundled.revision and all(
        name in cached.prompts and cached.prompts[name].digest == prompt.digest
        for name, prompt in bundled.prompts.items()
    )
    return not (is_same or adds_nothing) and bundled.time > (cached.time or saved_at)


class Unconnected:
    """Stands for the watch of a replica that only has a bundle."""

    def __init__(self, label: str, state: State) -> None:
        self.label = label
        self.state = state

    def staleness(self) -> Staleness:
        return Staleness(self.state.time, "It serves a bundle, and has no connection")

    def stop(self) -> None:
        """It follows nothing."""
