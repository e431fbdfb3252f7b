"""Turns what a caller says of a canary into params. No raw key is in them, or in any error."""

import math
from collections.abc import Iterable
from itertools import pairwise

from wsserver.errors import InvalidArguments
from wsserver.formatting import parse_span
from wsserver.prompt.canary import WHOLE, Key, as_key, key_sha256, share_of
from wsserver.protocol import spec
from wsserver.results import Json

_FLAGS = {"keys": "--keys", "limits": "--limit", "holdSeconds": "--hold", "guard": "--no-guard"}


def canary_params(
    percent: float | None,
    guard: bool,
    ramp: Iterable[float] | None,
    hold: float | str | None,
    limits: Iterable[str] | None,
    keys: Iterable[Key] | None,
) -> Json:
    params: Json = {}
    if keys is not None:
        params["keys"] = _hashes_of(keys)
    if limits is not None:
        params["limits"] = [limits] if isinstance(limits, str) else [*limits]
    if hold is not None:
        params["holdSeconds"] = _seconds_of(hold)
    if ramp is not None:
        if percent is not None:
            raise InvalidArguments("--ramp sets the share at each step, so it takes no --percent")
        if not guard:
            raise InvalidArguments("A ramp is withdrawn by the guard, so it takes no --no-guard")
        return params | {"ramp": _shares_of(ramp)}
    if percent is None and params:
        return params | {"guard": guard}
    if percent == 0 and params.get("keys"):
        return params | {"share": 0, "guard": guard}
    if (share := WHOLE if percent is None else share_of(percent)) < WHOLE:
        return params | {"share": share, "guard": guard}
    if params or not guard:
        flag = _FLAGS[next(iter(params), "guard")]
        raise InvalidArguments(f"{flag} is for a canary, so it needs a --percent below 100")
    return {}


def _shares_of(percents: Iterable[float]) -> list[int]:
    is_list = isinstance(percents, Iterable) and not isinstance(percents, str)
    try:
        shares = [*map(share_of, percents)] if is_list else []
    except InvalidArguments:
        shares = []
    # Every ramp ends with everyone.
    steps = shares[:-1] if shares[-1:] == [WHOLE] else shares
    if not 0 < len(steps) <= spec.MAX_RAMP_STEPS:
        raise InvalidArguments(
            f"--ramp is a list of 1 to {spec.MAX_RAMP_STEPS} percents from 0.01 to 99.99, "
            f"such as 5,25,50"
        )
    if any(low >= high for low, high in pairwise(shares)):
        raise InvalidArguments("The percents of --ramp must rise, as in 5,25,50")
    return steps


def _seconds_of(hold: float | str) -> int:
    seconds = parse_span(hold) if isinstance(hold, str) else hold
    if isinstance(seconds, bool) or not isinstance(seconds, int | float):
        raise InvalidArguments("--hold is a whole number with its unit, such as 30s, 10m, 2h or 1d")
    if not 0 <= seconds <= spec.MAX_HOLD_SECONDS:
        raise InvalidArguments("--hold is from 0 seconds to 30 days")
    return math.ceil(seconds)


def _hashes_of(keys: Iterable[Key]) -> list[str]:
    texts = {as_key(key) for key in ([keys] if isinstance(keys, Key) else keys)}
    if None in texts:
        raise InvalidArguments("Invalid key: a chosen key cannot be empty")
    if len(texts) > spec.MAX_CHOSEN_KEYS:
        raise InvalidArguments(
            f"A canary can have up to {spec.MAX_CHOSEN_KEYS:,} chosen keys, not {len(texts):,}"
        )
    return sorted(key_sha256(text) for text in texts if text)
