"""The features of a client that compiles files for itself. A level names the first few of them."""

from functools import cache

Features = frozenset[str]

# What each level adds, from level 1 on.
_LEVELS = ("files", "files:media", "files:jinja", "files:shared")
# A replica that lists it gives a canary's chosen keys the candidate. It is in no level.
KEYS = "keys"
# All that such a client can list.
FILE_FEATURES = (*_LEVELS, KEYS)


@cache
def features_of(level: int) -> Features:
    """A level that only a later release knows has a feature that no client of this one lists."""
    later = (f"level:{each}" for each in range(len(_LEVELS) + 1, level + 1))
    return frozenset([*_LEVELS[:level], *later])


def level_of(features: Features) -> int:
    """The highest whose features are all among these, or 0."""
    return max(n for n in range(len(_LEVELS) + 1) if features_of(n) <= features)
