"""A watch, as the differences between the states that its reader gets to see."""

from dataclasses import dataclass

from wsserver.client.watch import State
from wsserver.registry.prompt import Prompt


@dataclass(frozen=True, slots=True)
class Change:
    revision: int
    # The prompts that are new or different, and the names of those that are gone.
    put: list[Prompt]
    deleted: list[str]
    # Whether the source has gone back in time, so that `revision` may be lower than before.
    reset: bool


def change_between(before: State, after: State) -> Change:
    def differs(prompt: Prompt) -> bool:
        old = before.prompts.get(prompt.name)
        return old is None or (old.digest, old.version) != (prompt.digest, prompt.version)

    put = sorted(filter(differs, after.prompts.values()), key=lambda prompt: prompt.name)
    deleted = sorted(before.prompts.keys() - after.prompts.keys())
    return Change(after.revision, put, deleted, after.resets != before.resets)
