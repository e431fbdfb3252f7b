"""Keeps out of production the files that a folder has only pulled from another label."""

from collections.abc import Mapping

from wsserver.findings import finding
from wsserver.prompt.names import PRODUCTION
from wsserver.prompt.problems import summary
from wsserver.results import Finding
from wsserver.sources.store import contents, queries
from wsserver.sources.store.commit import Commit
from wsserver.sources.store.merging import copy_in, files_in
from wsserver.sources.store.pushes import PushedFolder
from wsserver.sources.store.version import Version
from wsserver.tasks import paced


async def held_back(
    commit: Commit, folder: PushedFolder, known: Mapping[str, Version]
) -> dict[str, Finding]:
    """By name: advice for each prompt to leave out, and a conflict for each that has edits too."""
    files = {
        name: files_in(prompt)
        async for name in paced(folder.borrowed)
        if (prompt := known.get(name) or folder.new.get(name))
    }
    # What this store has never held was pulled from another server, and is being copied here.
    digests = {digest async for each in paced(files.values()) for _, digest in each}
    stored = await contents.intact(commit.transaction, digests)
    is_served: dict[tuple[str, str], bool] = {}
    found = {}
    async for name, (own_file, *others) in paced((n, each) for n, each in files.items() if each):
        held, paths = commit.label(name, PRODUCTION).version, set(folder.borrowed[name])
        differing = {file for file in (own_file, *others) if copy_in(held, file[0]) != file[1]}
        borrowed = {file for file in differing if file[0] in paths and file[1] in stored}
        if not borrowed:
            continue
        for file in differing - {own_file} - is_served.keys():
            is_served[file] = await queries.serves_file(commit.transaction, PRODUCTION, *file)
        unreleased = {file for file in differing if file == own_file or not is_served[file]}
        shipped = summary(sorted(path for path, _ in unreleased & borrowed or borrowed))
        what = f"{shipped}, which the folder only pulled from another label"
        is_all_borrowed = borrowed == differing or (unreleased and unreleased <= borrowed)
        if is_all_borrowed or (held is None and own_file in borrowed):
            why = f"this leaves out {what}; promote that"
            found[name] = finding("advice", name, PRODUCTION, why)
        elif unreleased & borrowed:
            why = (
                f"this would also ship {what}; pull {PRODUCTION} to get its copy back, "
                f"or to ship this one, promote it first, or commit it if the folder is in git"
            )
            found[name] = finding("conflict", name, PRODUCTION, why)
    return found
