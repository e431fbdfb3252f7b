"""Loads a folder into snapshots, compiling again only what changed."""

import secrets
from collections.abc import Callable, Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from wsserver.errors import SetupError
from wsserver.formats import jinja, loading
from wsserver.formats.detection import Detection, Detector, owners_among
from wsserver.limits import Limits
from wsserver.prompt.compiler import NO_TEXT, CompiledPrompt
from wsserver.prompt.files import File, Missing, Unreadable
from wsserver.prompt.names import PRODUCTION, SUFFIX, Prefixes, name_of, shared_prefixes
from wsserver.prompt.problems import BrokenFile, Location, Problem
from wsserver.prompt.template.dialect import NATIVE
from wsserver.sources.base import Snapshot
from wsserver.sources.disk import Disk
from wsserver.sources.mounts import Identity, Site, folders_of, is_unmounted

MOST_PASSES = 10
_UNMOUNTED = (
    "this folder was replaced by one with no prompts, so its last ones are still served; "
    "mount its volume again, add a prompt to it, or delete it"
)

# Takes a file's prompt if it has one, how many files have been read, and how many there are.
OnRead = Callable[[CompiledPrompt | None, int, int], None]


class UnusableFolder(SetupError):
    def __init__(self, root: Path, reason: str) -> None:
        super().__init__(f"Cannot read the folder {root}: {reason}")
        # It names no path, so a client may be shown it.
        self.reason = reason


@dataclass(frozen=True, slots=True)
class Origin:
    """A prompt, and the file that it was read from."""

    prompt: CompiledPrompt
    path: str
    format: str


class _NoSuchFile(str):
    """The reason for a file that does not exist."""


@dataclass(frozen=True, slots=True)
class _Entry:
    """The outcome of compiling one file."""

    # The last good one, if the file is now broken.
    origin: Origin | None
    problems: tuple[Problem, ...]
    # Each path that the compiler asked for, with the file or why there was none.
    inputs: dict[str, File | str]
    detection: Detection | None = None
    is_shadowed: bool = False


class Folder:
    def __init__(self, root: Path, limits: Limits, format: str | None = None) -> None:
        self.root = root
        self._limits = limits
        self._format = format
        self._detector = Detector(root, format)
        self._disk: Disk | None = None
        self._owners: frozenset[str] = frozenset()
        self._entries: dict[str, _Entry] = {}
        self._snapshot = Snapshot(stamp=secrets.token_hex(8))
        # Of each folder that has prompts, as it was when it last held their files.
        self._sites: dict[str, Site] = {}
        self.origins: dict[str, Origin] = {}
        # Whether some prompts are served from memory, since their folder is out of reach.
        self.is_partial = False
        # The subfolders that have been empty since the first load. Each may await a volume.
        self.vacant: tuple[str, ...] = ()

    def load(
        self,
        touched: Collection[str] | None = None,
        only: str | None = None,
        on_read: OnRead | None = None,
    ) -> Snapshot:
        """The folder as it is now: the same object if nothing changed. This blocks.

        `touched` has the paths that events named. After UnusableFolder, the last state is kept.
        """
        disk, owners, entries = self._read_one_state(touched, only, on_read)
        last = self._disk
        is_swapped = last is not None and last.identity != disk.identity
        if is_swapped and self.origins and not any(entry.origin for entry in entries.values()):
            raise UnusableFolder(
                self.root,
                "it was replaced by one with no prompts; mount its volume again, or add a prompt",
            )
        self._keep_unmounted(disk, entries)
        empty = (folder for folder, site in disk.sites.items() if folder and site.is_empty)
        self.vacant = tuple(sorted(empty if last is None else set(self.vacant).intersection(empty)))
        is_same = last is not None and last.problems == disk.problems and entries == self._entries
        self._disk, self._owners, self._entries = disk, owners, entries
        if not is_same:
            self._snapshot = self._next_snapshot(disk)
        return self._snapshot

    def folders_read(self) -> dict[str, Identity | None]:
        return self._disk.folders_read() if self._disk else {}

    def passed_over(self) -> list[str]:
        """Of what was last loaded: the files that are not prompts, and that no prompt uses."""
        used = {path for own, e in self._entries.items() for path in e.inputs if path != own}
        unread = [path for path, e in self._entries.items() if not (e.origin or e.problems)]
        return sorted({*unread, *(self._disk.other_paths if self._disk else ())} - used)

    def part_within(self, prefixes: Prefixes) -> Snapshot:
        """Of what was last loaded: these prompts, and the problems that may concern them."""
        own: set[Problem] = set()
        others: set[Problem] = set()
        for path, entry in self._entries.items():
            is_own = _likely_name(path, entry).startswith(prefixes)
            (own if is_own else others).update(entry.problems)
        # The rest are about a folder or a clash of names, and may hide any prompt under their path.
        own.update(
            problem
            for problem in set(self._snapshot.problems) - others
            if shared_prefixes((problem.file.removesuffix(SUFFIX),), prefixes)
        )
        return Snapshot(self._snapshot.under(PRODUCTION, prefixes), tuple(sorted(own)))

    def _read_one_state(
        self, touched: Collection[str] | None, only: str | None, on_read: OnRead | None
    ) -> tuple[Disk, frozenset[str], dict[str, _Entry]]:
        for _ in range(MOST_PASSES):
            disk = Disk(self.root, self._limits, self._disk, touched)
            try:
                paths = {only} if only else set(disk.prompt_paths(self._format))
            except OSError as error:
                if disk.is_torn():
                    continue
                raise UnusableFolder(self.root, str(error.strerror)) from None
            if unlisted := tuple(disk.unlisted_folders):
                # Nothing shows that these were deleted.
                paths.update(path for path in self._entries if path.startswith(unlisted))
            owners = owners_among(paths)
            owners = self._owners if owners == self._owners else owners
            entries = {}
            for path in sorted(paths):
                entry = entries[path] = self._entry(path, disk, owners)
                if on_read:
                    on_read(entry.origin.prompt if entry.origin else None, len(entries), len(paths))
            entries |= _shadowed(entries)
            if not disk.is_torn():
                return disk, owners, entries
        raise UnusableFolder(
            self.root, f"it or something in it was swapped during each of {MOST_PASSES} readings"
        )

    def _keep_unmounted(self, disk: Disk, entries: dict[str, _Entry]) -> None:
        """Add the last entries of each subfolder that has lost its volume."""
        served = folders_of(path for path, entry in entries.items() if entry.origin)
        emptied = sorted(self._sites.keys() - served - {""})
        unmounted = tuple(each for each in emptied if is_unmounted(each, self._sites, disk.sites))
        kept = {path: entry for path, entry in self._entries.items() if path.startswith(unmounted)}
        entries.update(kept)
        disk.problems += [Problem(folder, 1, _UNMOUNTED) for folder in unmounted]
        out_of_reach = (*unmounted, *served.intersection(disk.unlisted_folders))
        self.is_partial = bool(out_of_reach)
        held = {"", *served, *folders_of(unmounted)}
        self._sites = {folder: disk.sites[folder] for folder in held & disk.sites.keys()} | {
            folder: site for folder, site in self._sites.items() if folder.startswith(out_of_reach)
        }

    def _next_snapshot(self, disk: Disk) -> Snapshot:
        self.origins, clashes = self._by_name()
        prompts = {name: origin.prompt for name, origin in self.origins.items()}
        problems = {problem for entry in self._entries.values() for problem in entry.problems}
        before = self._snapshot
        changed = prompts.keys() != before.prompts.keys() or any(
            prompt.digest != before.prompts[name].digest for name, prompt in prompts.items()
        )
        problems.update(clashes, disk.problems)
        revision, broken = before.revision + changed, frozenset(self._broken()).difference(prompts)
        return Snapshot(prompts, tuple(sorted(problems)), revision, before.stamp, broken=broken)

    def _broken(self) -> Iterator[str]:
        for path, entry in self._entries.items():
            if entry.origin is None and entry.problems and not entry.is_shadowed:
                with suppress(ValueError):
                    yield name_of(entry.detection.path if entry.detection else path)

    def _entry(self, path: str, disk: Disk, owners: frozenset[str]) -> _Entry:
        known = self._entries.get(path)
        known = None if known and known.is_shadowed else known
        if known and all(_attempt(disk, asked) == got for asked, got in known.inputs.items()):
            file = known.inputs[path]
            if owners is self._owners or isinstance(file, str):
                return known
            if self._detector.detect(file, owners) == known.detection:
                return known
        inputs: dict[str, File | str] = {}
        detection = None

        def read(asked: str) -> File:
            got = inputs[asked] = _attempt(disk, asked)
            if isinstance(got, str):
                raise Missing(got) if isinstance(got, _NoSuchFile) else Unreadable(got)
            return got

        try:
            detection = self._detector.detect(read(path), owners)
            loaded = loading.load(read(path), detection, read, self._limits) if detection else None
            if loaded and known and _is_emptied(known, read(path)):
                raise Location(path).error(NO_TEXT)
        except Unreadable as reason:
            problem = Problem(path, 1, f"cannot read the file: {reason}")
        except BrokenFile as broken:
            problem = broken.problem
            if problem.file != path:
                problem = replace(problem, message=f"{problem.message} (included by {path})")
        else:
            if loaded is None:
                return _Entry(None, (), inputs, detection)
            prompt, format = loaded
            if known and known.origin and _spoils_its_request(known.origin.prompt, prompt):
                return _Entry(known.origin, prompt.warnings, inputs, detection)
            return _Entry(Origin(prompt, path, format), prompt.warnings, inputs, detection)
        last_good = known.origin if known else None
        # Nothing shows that an empty or unreadable TOML file was ever meant as a prompt.
        file = inputs[path]
        is_unknown = path.lower().endswith(".toml") and (
            isinstance(file, str) or not file.data.strip()
        )
        return _Entry(
            last_good, () if is_unknown and not last_good else (problem,), inputs, detection
        )

    def _by_name(self) -> tuple[dict[str, Origin], list[Problem]]:
        origins: dict[str, Origin] = {}
        clashes = []
        for entry in self._entries.values():
            if (origin := entry.origin) is None:
                continue
            name = origin.prompt.name
            if (rival := origins.setdefault(name, origin)) is not origin:
                loser, origins[name] = sorted((origin, rival), key=self._precedence)
                message = f"'{origins[name].path}' is also named '{name}'; rename one"
                clashes.append(Problem(loser.path, 1, message))
        return origins, clashes

    def _precedence(self, origin: Origin) -> tuple[bool, bool]:
        """A new file never displaces the one being served; otherwise the exact name wins."""
        served = self.origins.get(origin.prompt.name)
        is_served = served is not None and served.path == origin.path
        return is_served, origin.path == origin.prompt.name + SUFFIX


def _spoils_its_request(served: CompiledPrompt, edited: CompiledPrompt) -> bool:
    """Like a broken partial, a broken tool or schema leaves the last good prompt served."""
    was_broken, is_broken = (
        any(problem.severity == "error" for problem in each.config_problems)
        for each in (served, edited)
    )
    return is_broken and not was_broken


def _is_emptied(known: _Entry, file: File) -> bool:
    """A Jinja file may be empty, but editors empty a file before they write it."""
    if file.data.strip() or known.origin is None:
        return False
    return all(each.message != NO_TEXT for each in known.origin.prompt.warnings)


def _shadowed(entries: dict[str, _Entry]) -> dict[str, _Entry]:
    """New entries for the Jinja files that another format's prompt uses, or has the name of.

    The other prompt wins whichever came first, so a Jinja file never changes what it serves.
    """
    templates = {
        p: e for p, e in entries.items() if e.detection and e.detection.format == jinja.NAME
    }
    if not templates:
        return {}
    others = {
        _likely_name(path, entry): path
        for path, entry in entries.items()
        if path not in templates and (entry.origin or entry.problems)
    }
    parts = {
        path
        for entry in entries.values()
        if entry.origin and entry.origin.prompt.dialect is NATIVE
        for path in entry.origin.prompt.dependencies
    }
    shadowed = {}
    for path, entry in templates.items():
        if path in parts:
            shadowed[path] = replace(entry, origin=None, problems=(), is_shadowed=True)
        elif other := others.get(_likely_name(path, entry)):
            message = f"this file is not served, since '{other}' has its name; rename one"
            warning = Problem(path, 1, message, "warning")
            shadowed[path] = replace(entry, origin=None, problems=(warning,), is_shadowed=True)
    return shadowed


def _likely_name(path: str, entry: _Entry) -> str:
    try:
        return name_of(entry.detection.path if entry.detection else path)
    except ValueError:
        return path


def _attempt(disk: Disk, path: str) -> File | str:
    try:
        return disk.read(path)
    except Unreadable as reason:
        return _NoSuchFile(reason) if isinstance(reason, Missing) else str(reason)
