"""One page of how often prompts, and their versions, were rendered."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import NamedTuple, cast

from wsserver.errors import InvalidArguments
from wsserver.fleet.counts import Counts
from wsserver.fleet.render_table import Part, Tally, Total
from wsserver.prompt.model import Prompt
from wsserver.prompt.packing import without_none
from wsserver.results import Json, PromptStats, VersionStats
from wsserver.tasks import paced

PROMPTS_PER_PAGE = 500
VERSIONS_PER_PAGE = 2000


class Page(NamedTuple):
    # When counting began.
    since: str
    prompts: list[PromptStats]
    next_cursor: str | None


async def page_of(
    counts: Counts,
    names: Sequence[str],
    cursor: str,
    most_versions: int | None,
    served_as: Callable[[str], Mapping[str, Prompt]],
) -> Page:
    """`names` is sorted. `served_as` gives what each label of a prompt points to.

    A cursor is the last prompt's name, and then how many of its versions were given, if not all.
    """
    last_name, at, given = cursor.partition("@")
    if at and not (given.isascii() and given.isdigit() and len(given) < 10):
        raise InvalidArguments("Invalid cursor: pass the nextCursor of the page before, unchanged")
    names = names[(bisect_left if at else bisect_right)(names, last_name) :]
    since, totals = await counts.totals(names[:PROMPTS_PER_PAGE])
    parts: list[Part] = []
    room, next_cursor = VERSIONS_PER_PAGE, None
    for name in names[:PROMPTS_PER_PAGE]:
        start, end = int(given) if name == last_name else 0, totals.get(name, Total()).versions
        end = max(start, end if most_versions is None else min(end, most_versions))
        # Only a prompt that no page can hold is divided.
        if parts and end - start > room:
            break
        parts.append(Part(name, start, min(end, start + room)))
        if end - start > room:
            next_cursor = f"{name}@{start + room}"
            break
        room -= end - start
    if len(parts) < len(names):
        next_cursor = next_cursor or parts[-1].name

    served = {part.name: served_as(part.name) async for part in paced(parts)}
    labelled = {(name, each.digest) for name in served for each in served[name].values()}
    tallies = defaultdict(list)
    async for tally in paced(await counts.tallies(parts, labelled)):
        tallies[tally.name].append(tally)
    prompts = [
        _stats_of(part, totals.get(part.name, Total()), tallies[part.name], served[part.name])
        async for part in paced(parts)
    ]
    return Page(since, prompts, next_cursor)


def _stats_of(
    part: Part, total: Total, tallies: Iterable[Tally], served: Mapping[str, Prompt]
) -> PromptStats:
    by_digest = {each.digest: each for each in tallies}
    for prompt in served.values():
        by_digest.setdefault(prompt.digest, Tally(part.name, prompt.digest, version=prompt.version))
    versions = []
    for tally in by_digest.values():
        labels = sorted(label for label, prompt in served.items() if prompt.digest == tally.digest)
        # Those that have a label are all in a prompt's first part.
        if not (labels and part.start):
            known = without_none(version=tally.version, digest=tally.digest, labels=labels)
            versions.append(cast(VersionStats, {**known, **_renders(tally)}))
    versions.sort(key=lambda v: (v.get("version", 0), v["labels"], v.get("last", "")), reverse=True)
    return cast(PromptStats, {"name": part.name, **_renders(total), "versions": versions})


def _renders(counted: Tally | Total) -> Json:
    return without_none(
        servers=counted.servers, replicas=counted.replicas, last=counted.last or None
    )
