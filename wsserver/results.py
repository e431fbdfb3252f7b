"""The results of wsserver's own methods, as typed dictionaries.

The store builds them, the wire carries them, and the client returns them. The text in each
`Annotated` goes into docs/reference/methods.md.
"""

from typing import Annotated, Any, Literal, NotRequired, TypedDict

Json = dict[str, Any]
SourceKind = Literal["folder", "store", "python"]


class Caller(TypedDict):
    """Who the server takes the caller to be."""

    name: Annotated[str, "The token's name, or `local` or `anonymous`"]
    scope: Annotated[str, "`none`, `read`, `write` or `promote`"]


class Status(Caller):
    """A server, and the caller's access to it."""

    version: Annotated[str, "The server's release"]
    source: Annotated[SourceKind, "Where the prompts come from"]
    reachable: NotRequired[Annotated[bool, "With a store: whether its database answers"]]
    revision: Annotated[int, "The revision served"]
    labels: Annotated[list[str], "The labels in use"]
    tokens: Annotated[bool, "Whether the server has tokens"]
    why: NotRequired[Annotated[str, "Why the scope is no wider"]]
    limits: Annotated[dict[str, Any], "Each [limit](limits.md), by its name in Python"]


class FileDiff(TypedDict):
    """A file that differs."""

    path: Annotated[str, "From the folder's root"]
    diff: Annotated[str, "The hunks of a unified diff"]


# `from` is a keyword, so it cannot be written in a class.
_FromVersion = TypedDict(
    "_FromVersion", {"from": NotRequired[Annotated[int, "The version before, if there was one"]]}
)


class Move(_FromVersion):
    """One label of one prompt, moved."""

    name: Annotated[str, "The prompt"]
    label: Annotated[str, "The label"]
    to: NotRequired[Annotated[int, "The version after, unless the label was removed"]]
    created: Annotated[bool, "Whether this write made the version"]
    last: NotRequired[
        Annotated[int, "In a receipt: the version that a removed label had, as it is put back"]
    ]
    breaks: NotRequired[Annotated[list[str], "In a receipt: how callers could break"]]
    diff: NotRequired[
        Annotated[
            list[FileDiff],
            "If asked for: from `from`, `last` or nothing, to `to`. Absent for a removal, or if "
            "a version is damaged or the diff too large",
        ]
    ]


class Receipt(TypedDict):
    """What a write did, or in a dry run would do."""

    revision: Annotated[int, "The store's revision after the write"]
    changes: Annotated[list[Move], "Empty if there was nothing to change"]
    repaired: NotRequired[
        Annotated[list[str], "The damaged versions that it wrote again, as `NAME@VERSION`"]
    ]
    plan: NotRequired[Annotated[str, "In a dry run: names these moves, for the write to give"]]
    replayed: NotRequired[
        Annotated[bool, "The write with this `writeId` was made earlier, and these are its moves"]
    ]


class HistoryEntry(Move):
    """A move, with the write that made it."""

    revision: Annotated[int, "The write's revision"]
    time: Annotated[str, "In UTC, as `2026-01-31T12:00:00Z`"]
    author: Annotated[str, "The name of the token"]
    action: Annotated[str, "The method, such as `push` or `rollback`"]
    message: NotRequired[Annotated[str, "The author's reason"]]


class History(TypedDict):
    """A page of the history."""

    labels: NotRequired[Annotated[dict[str, int], "For one prompt: the version of each label"]]
    newest: NotRequired[Annotated[int, "For one prompt: its highest version, archived or not"]]
    removed: NotRequired[
        Annotated[dict[str, int], "For one prompt: the last version of each label that it lost"]
    ]
    rejected: NotRequired[
        Annotated[
            dict[str, list[int]],
            "For one prompt: the versions that each label was rolled back from, since its last "
            "move of another kind",
        ]
    ]
    changes: Annotated[list[HistoryEntry], "The newest first"]
    nextCursor: NotRequired[Annotated[str, "If there are more"]]


class Ancestor(TypedDict):
    """What two versions descend from."""

    version: NotRequired[Annotated[int, "The newest that both do, if one is known"]]


class ArchivedPrompt(TypedDict):
    """A prompt with no labels."""

    name: Annotated[str, "The prompt"]
    version: Annotated[int, "Its newest version"]


class ArchivedPage(TypedDict):
    """Some of the archived prompts."""

    prompts: Annotated[list[ArchivedPrompt], "By name"]
    nextCursor: NotRequired[Annotated[str, "If there are more"]]


class DiffSide(TypedDict):
    """One of two versions being compared."""

    name: Annotated[str, "The prompt"]
    version: NotRequired[Annotated[int, "In a store"]]
    digest: Annotated[str, "Its digest"]


_FromSide = TypedDict("_FromSide", {"from": Annotated[DiffSide, "The first version"]})


class Diff(_FromSide):
    """How two versions differ."""

    to: Annotated[DiffSide, "The second version"]
    files: Annotated[list[FileDiff], "Partials and attachments included"]
    breaks: Annotated[list[str], "How callers of the first could break on the second"]


class ForeignFile(TypedDict):
    """Another tool's file."""

    path: Annotated[str, "From the folder's root"]
    format: Annotated[str, "As for `--format`"]


class PromptSource(TypedDict):
    """A prompt's own file."""

    prompt: Annotated[Json, "A [packed prompt](#packed-prompts-and-parts)"]
    text: Annotated[str, "Its text"]
    revision: Annotated[int, "The revision to give when publishing an edit of it"]
    translatedFrom: NotRequired[Annotated[ForeignFile, "If `text` is a translation of that file"]]


class FileProblem(TypedDict):
    """What is wrong with a file."""

    file: Annotated[str, "Its path"]
    line: Annotated[int, "From 1"]
    message: Annotated[str, "The problem, and how to fix it"]
    severity: Annotated[Literal["error", "warning"], "An error stops the file being served"]


class Preview(TypedDict):
    """A draft, compiled and rendered."""

    prompt: Annotated[Json, "A [packed prompt](#packed-prompts-and-parts), without its files"]
    problems: Annotated[list[FileProblem], "Its warnings"]
    result: NotRequired[Annotated[Json, "As from `prompts/get`"]]
    error: NotRequired[Annotated[Json, "In place of `result`, if the arguments do not fit"]]


class PullPage(TypedDict):
    """Some of what a label serves."""

    prompts: Annotated[list[Json], "[Packed prompts](#packed-prompts-and-parts)"]
    contents: Annotated[list[Json], "[Parts](#packed-prompts-and-parts) of their files"]
    nextCursor: NotRequired[Annotated[str, "If there are more"]]
    revision: NotRequired[Annotated[int, "On the last page"]]
    unpushed: NotRequired[
        Annotated[list[str], "On the last page: the digests of versions published, not pushed"]
    ]


class Missing(TypedDict):
    """What a push must upload."""

    missing: Annotated[list[str], "The digests whose content the store lacks, or holds damaged"]


class PushReceipt(Receipt):
    """From `client.push`: the server's receipt, and the folder's warnings."""

    problems: list[FileProblem]


class PullReport(TypedDict):
    """From `client.pull`: what happened to each path in the folder."""

    revision: int
    created: list[str]
    updated: list[str]
    unchanged: list[str]
