"""The check that a label's prompts agree on the files that they share."""

from collections import defaultdict

from wsserver.findings import finding
from wsserver.prompt.names import LATEST
from wsserver.prompt.problems import summary
from wsserver.sources.store import queries
from wsserver.sources.store.commit import Commit, Findings
from wsserver.sources.store.merging import has_had_copy
from wsserver.sources.store.moves import Move
from wsserver.tasks import paced


async def check_one_copy(commit: Commit, moves: list[Move]) -> Findings:
    """A folder holds one copy of a shared file, so a label that has two cannot be pulled whole."""
    brought: dict[str, dict[str, str]] = defaultdict(dict)
    async for move in paced(moves):
        if move.to and move.label != LATEST:
            held = move.before.version.files() if move.before.version else []
            brought[move.label].update(set(move.to.files()[1:]).difference(held))
    moved = {move.key for move in moves}
    for label, files in brought.items():
        # By a file's path and digest. Another team's prompts are not named.
        holders: dict[tuple[str, str], set[str | None]] = defaultdict(set)
        served = await queries.with_other_copies(commit.transaction, label, files) if files else []
        async for version in paced(v for v in served if (v.name, label) not in moved):
            is_own = version.name.startswith(commit.options.prefixes)
            for path, digest in version.files():
                if files.get(path, digest) != digest:
                    holders[path, digest].add(version.name if is_own else None)
        for (path, digest), names in sorted(holders.items()):
            others = summary(sorted(name or "prompts outside this write" for name in names))
            own = sorted(filter(None, names))
            if own and await _is_unseen(commit, path, digest):
                why = f"the folder has not pulled the copy of {path} that is in {own[0]}"
                yield finding("discards", own[0], label, why)
            else:
                why = f"{label} now has two copies of {path}: another stays in {others}"
                yield finding("advice", "", label, why)


async def _is_unseen(commit: Commit, path: str, digest: str) -> bool:
    """Whether this is a push from a folder that has never had that copy."""
    return commit.action == "push" and not await has_had_copy(
        commit.transaction, commit.options.folder, path, digest
    )
