"""Puts together the pages of `wsserver/stats`."""

from wsserver.client.connection import Connection
from wsserver.protocol import spec
from wsserver.results import PromptStats, Stats


async def read_stats(connection: Connection, name: str | None) -> Stats:
    params = spec.StatsParams() if name is None else spec.StatsParams(name=name)
    stats = await connection.call_paged(spec.STATS, params, "prompts")
    # A prompt with very many versions comes in parts, which may overlap.
    whole: dict[str, PromptStats] = {}
    for part in stats["prompts"]:
        if whole.setdefault(part["name"], part) is not part:
            whole[part["name"]]["versions"] += part["versions"]
    for prompt in whole.values():
        versions = {each["digest"]: each for each in prompt["versions"]}.values()
        prompt["versions"] = sorted(versions, key=lambda each: -each.get("version", 0))
    stats["prompts"] = [*whole.values()]
    return stats
