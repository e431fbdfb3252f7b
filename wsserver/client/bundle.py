"""Reads a bundle, for a replica that has no server, or has none yet."""

import json
import os
from collections.abc import Mapping
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path

import orjson

from wsserver.client.state import State, limits_in
from wsserver.client.watch import Staleness
from wsserver.errors import SetupError
from wsserver.prompt.bundle import FORMAT, prompts_in
from wsserver.prompt.names import PRODUCTION, Prefixes


@dataclass(frozen=True, slots=True)
class Bundle:
    # The one that it serves.
    label: str
    state: State
    # It has all of the label's prompts whose names start so, and knows of no others.
    prefixes: Prefixes
    # The salt of each running canary, by name. Only a server knows them.
    canaries: Mapping[str, str] | None


def read_bundle(location: str | os.PathLike[str], label: str | None) -> Bundle:
    """Raises SetupError."""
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
        prefixes, canaries = bundle["prefixes"], bundle["canaries"]
        if not (isinstance(prefixes, list) and all(isinstance(each, str) for each in prefixes)):
            raise TypeError
        if not isinstance(canaries, dict | None):
            raise TypeError
    except OSError as error:
        raise SetupError(f"Cannot read the bundle {path}: {error.strerror}") from None
    except SetupError:
        raise
    except (ValueError, LookupError, TypeError, AttributeError):
        raise SetupError(
            f"{path} is damaged, or is not a bundle; make it again with 'wsserver bundle'"
        ) from None
    return Bundle(label or bundle["label"] or PRODUCTION, state, tuple(prefixes), canaries)


def starting_state(bundle: Bundle, cache: tuple[State, float] | None) -> tuple[State, float]:
    """What to serve until the server answers, and since when it is stale.

    A bundle that is newer than the cache replaces only what it knows to have changed.
    """
    bundled = bundle.state
    if cache is None:
        return bundled, bundled.time
    cached, saved_at = cache
    if not _is_newer(bundled, cached, saved_at):
        return cache
    outside = {name for name in cached.prompts if not name.startswith(bundle.prefixes)}
    kept = {
        name: prompt
        for name, prompt in cached.prompts.items()
        if name in outside
        or (name in bundled.prompts and bundled.prompts[name].digest == prompt.digest)
    }
    running = bundle.canaries
    candidates = {
        name: each
        for name, each in cached.candidates.items()
        if name in kept
        and (name in outside or running is None or running.get(name) == each.split.salt)
    }
    mixed = replace(
        bundled,
        prompts={**bundled.prompts, **kept},
        candidates=candidates,
        canaries={name: each for name, each in cached.canaries.items() if name in candidates},
        # A folder knows no more of the server's limits than of its canaries.
        limits=cached.limits if running is None else bundled.limits,
        is_mixed=True,
    )
    return mixed, saved_at if outside else bundled.time


def _is_newer(bundled: State, cached: State, saved_at: float) -> bool:
    """By time, since a revision of a folder, or of a store that was restored, tells nothing.

    Both times are from the server's clock, so within one history this is the revisions' order.
    The earliest caches hold no time.
    """
    is_same = (bundled.revision, bundled.stamp) == (cached.revision, cached.stamp)
    return not is_same and bundled.time > (cached.time or saved_at)


class Unconnected:
    """Stands for the watch of a replica that only has a bundle."""

    def __init__(self, label: str, state: State) -> None:
        self.label = label
        self.state = state

    def staleness(self) -> Staleness:
        return Staleness(self.state.time, "It serves a bundle, and has no connection")

    def stop(self) -> None:
        """It follows nothing."""
