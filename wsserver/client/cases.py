"""Has the server run the cases of a label's prompts."""

import asyncio
from collections.abc import Awaitable, Callable, Collection, Iterable
from typing import TypeVar

from wsserver.client.connection import Connection
from wsserver.errors import NotFound
from wsserver.prompt.problems import did_you_mean
from wsserver.protocol import spec
from wsserver.results import Json, ListedSuite, Verdict

# The server bounds the calls to models. This keeps it busy when prompts have few cases each.
PROMPTS_AT_ONCE = 8

_Suite = TypeVar("_Suite")


async def run_label(
    connection: Connection,
    label: str,
    only: Collection[str],
    model: str | None,
    repeat: int,
    on_progress: Callable[[int, int], object] | None,
) -> list[Verdict]:
    found = await connection.call_paged(spec.SUITES, spec.SuitesParams(label=label), "suites")
    listed = {suite["name"]: suite for suite in found["suites"]}
    suites = [listed[name] for name in names_to_test(listed, only, f"under {label}")]
    done, total = 0, sum(len(suite["cases"]) for suite in suites) * repeat

    def note(progress: Json) -> None:
        nonlocal done
        done += "outcome" in progress
        if on_progress:
            on_progress(done, total)

    async def test(suite: ListedSuite) -> Verdict:
        # By number, so that a label that moves meanwhile cannot mix two states.
        name = f"{suite['name']}@{suite.get('version', label)}"
        params: spec.CasesParams = {"name": name, "repeat": repeat, "stream": True}
        if model is not None:
            params["model"] = model
        return await connection.stream(spec.TEST, params, note)

    return await run_concurrently(suites, test)


def names_to_test(names: Collection[str], only: Collection[str], where: str) -> list[str]:
    """`names` are the prompts that have cases. Raises NotFound if nothing would be tested."""
    for name in only:
        if name not in names:
            raise NotFound(f"No prompt {name} has cases {where}{did_you_mean(name, names)}")
    if not names:
        raise NotFound(f"No prompt has cases {where}; add them under 'tests' in a front matter")
    return sorted(set(only) or names)


async def run_concurrently(
    suites: Iterable[_Suite], test: Callable[[_Suite], Awaitable[Verdict]]
) -> list[Verdict]:
    """The verdicts, by name. If one test raises, the others are cancelled."""
    waiting, verdicts = iter(suites), list[Verdict]()

    async def work() -> None:
        for suite in waiting:
            verdicts.append(await test(suite))

    try:
        async with asyncio.TaskGroup() as workers:
            for _ in range(PROMPTS_AT_ONCE):
                workers.create_task(work())
    except ExceptionGroup as failures:
        raise failures.exceptions[0] from None
    return sorted(verdicts, key=lambda verdict: verdict["name"])
