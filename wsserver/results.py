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
    scope: Annotated[str, "`none`, `use`, `read`, `undo`, `write` or `promote`"]


class Status(Caller):
    """A server, and the caller's access to it."""

    version: Annotated[str, "The server's release"]
    source: Annotated[SourceKind, "Where the prompts come from"]
    reachable: NotRequired[Annotated[bool, "With a store: whether its database answers"]]
    revision: Annotated[int, "The revision served"]
    labels: Annotated[list[str], "The labels in use"]
    tokens: Annotated[bool, "Whether the server has tokens"]
    why: NotRequired[Annotated[str, "Why the scope is no wider"]]
    prefixes: NotRequired[Annotated[list[str], "The prompts that the token is confined to"]]
    label: NotRequired[Annotated[str, "For the scope `use`: the label that it is confined to"]]
    expires: NotRequired[Annotated[str, "When the token or the sign-in does"]]
    protected: Annotated[list[str], "The patterns of the labels that take `promote`"]
    models: Annotated[list[str], "Those that it may call"]
    requiresTests: NotRequired[Annotated[bool, "Whether its policy requires tests. Not for `use`"]]
    requiresApproval: NotRequired[Annotated[bool, "Whether it requires approval. Not for `use`"]]
    limits: Annotated[dict[str, Any], "Each [limit](limits.md), by its name in Python"]


class FileDiff(TypedDict):
    """A file that differs."""

    path: Annotated[str, "From the folder's root"]
    diff: Annotated[str, "The hunks of a unified diff"]


# `from` is a keyword, so it cannot be written in a class.
_FromVersion = TypedDict(
    "_FromVersion", {"from": NotRequired[Annotated[int, "The version before, if there was one"]]}
)


CanaryEvent = Literal["started", "changed", "completed", "ended"]


class Ramp(TypedDict):
    """How a canary widens by itself."""

    percents: Annotated[list[float], "Its shares, in order. After the last, it completes"]
    holdSeconds: Annotated[int, "The least time at each"]
    paused: NotRequired[Annotated[bool, "Whether it stays at its share until a person moves it"]]


class CanaryStep(TypedDict):
    """What a move did to a canary."""

    event: Annotated[CanaryEvent, "While it runs, `from` and `to` are both the base"]
    version: Annotated[int, "The candidate. If it ended, this is also `from`"]
    percent: Annotated[float, "Its share of the keys, or the last that it had"]
    guard: Annotated[bool, "Whether the guard may end it"]
    ramp: NotRequired[Annotated[Ramp, "If it has one"]]
    limits: NotRequired[Annotated[list[str], "Those that were given, such as `score>-5%`"]]
    keys: NotRequired[Annotated[int, "How many chosen keys have the candidate"]]


class Move(_FromVersion):
    """One label of one prompt, moved."""

    name: Annotated[str, "The prompt"]
    label: Annotated[str, "The label"]
    to: NotRequired[Annotated[int, "The version after, unless the label was removed"]]
    created: Annotated[bool, "Whether this write made the version"]
    canary: NotRequired[Annotated[CanaryStep, "If it is a step of a canary"]]
    last: NotRequired[
        Annotated[int, "In a receipt: the version that a removed label had, as it is put back"]
    ]
    breaks: NotRequired[Annotated[list[str], "In a receipt: how callers could break"]]
    untested: NotRequired[Annotated[str, "In a receipt: why it is `untested`"]]
    diff: NotRequired[
        Annotated[
            list[FileDiff],
            "If asked for: from `from`, `last` or nothing, to `to`. Absent for a removal, or if "
            "a version is damaged or the diff too large",
        ]
    ]


class KeptLabel(TypedDict):
    """A label that a write leaves as it is, and that `prune` would remove."""

    name: Annotated[str, "The prompt"]
    label: Annotated[str, "The label"]
    version: Annotated[int, "The version that it holds"]


FindingCode = Literal[
    "breaking",
    "untested",
    "undone",
    "discards",
    "further-back",
    "forbidden",
    "conflict",
    "canary",
    "damaged",
    "invalid-path",
    "advice",
]


class Finding(TypedDict):
    """Something that a check on a write found."""

    code: Annotated[FindingCode, "[What each means](findings.md)"]
    name: Annotated[str, "The prompt. Empty if it is about the whole write"]
    label: Annotated[str, "The label. Empty if it is about none"]
    message: Annotated[str, "For people. It does not repeat the prompt and the label"]


class Receipt(TypedDict):
    """What a write did, or in a dry run would do."""

    revision: Annotated[int, "The store's revision after the write"]
    changes: Annotated[list[Move], "Empty if there was nothing to change"]
    findings: NotRequired[Annotated[list[Finding], "Those accepted. A dry run always has the key"]]
    target: NotRequired[Annotated[int, "For a revert: the revision that it undoes"]]
    repaired: NotRequired[
        Annotated[list[str], "The damaged versions that it wrote again, as `NAME@VERSION`"]
    ]
    warnings: NotRequired[Annotated[list[str], "What its author may not have meant"]]
    kept: NotRequired[Annotated[list[KeptLabel], "What a promotion of all, or a revert, leaves"]]
    plan: NotRequired[Annotated[str, "In a dry run: names these moves, for the write to give"]]
    needsApproval: NotRequired[Annotated[bool, "In a dry run: the write would be a proposal"]]
    proposal: NotRequired[Annotated[int, "For an approval: the proposal"]]
    replayed: NotRequired[
        Annotated[
            bool, "The write with this `writeId` was made earlier. Its moves have no `breaks`"
        ]
    ]


class HistoryEntry(Move):
    """A move, with the write that made it."""

    revision: Annotated[int, "The write's revision"]
    time: Annotated[str, "In UTC, as `2026-01-31T12:00:00Z`"]
    author: Annotated[str, "The name of the token"]
    action: Annotated[str, "The method, such as `push` or `rollback`"]
    message: NotRequired[Annotated[str, "The author's reason"]]
    accepted: NotRequired[Annotated[list[FindingCode], "The codes of the findings that it had"]]
    proposal: NotRequired[Annotated[int, "The proposal that it approved, or made versions for"]]
    approver: NotRequired[Annotated[str, "Who approved it. `author` proposed it"]]


class History(TypedDict):
    """A page of the history."""

    labels: NotRequired[Annotated[dict[str, int], "For one prompt: the version of each label"]]
    canaries: NotRequired[
        Annotated[dict[str, CanaryStep], "For one prompt: the canary that each label is running"]
    ]
    newest: NotRequired[Annotated[int, "For one prompt: its highest version, archived or not"]]
    removed: NotRequired[
        Annotated[dict[str, int], "For one prompt: the last version of each label that it lost"]
    ]
    rejected: NotRequired[
        Annotated[
            dict[str, list[int]],
            "For one prompt: the versions that each label was taken back from, and has not "
            "been given again",
        ]
    ]
    changes: Annotated[list[HistoryEntry], "The newest first"]
    filtered: NotRequired[Annotated[bool, "If `label`, `author` or `since` was given"]]
    nextCursor: NotRequired[Annotated[str, "If there are more"]]


class Revision(TypedDict):
    """One write."""

    revision: Annotated[int, "Its number"]
    time: Annotated[str, "In UTC, as `2026-01-31T12:00:00Z`"]
    author: Annotated[str, "The name of the token"]
    action: Annotated[str, "The method, such as `push` or `revert`"]
    message: NotRequired[Annotated[str, "The author's reason"]]
    accepted: NotRequired[Annotated[list[FindingCode], "The codes of the findings that it had"]]
    proposal: NotRequired[Annotated[int, "The proposal that it approved, or made versions for"]]
    approver: NotRequired[Annotated[str, "Who approved it. `author` proposed it"]]
    count: Annotated[int, "How many labels it moved"]
    changes: Annotated[list[Move], "The first 20 of those moves"]


class Revisions(TypedDict):
    """Some of the writes."""

    revisions: Annotated[list[Revision], "The newest first"]


_FromFirst = TypedDict(
    "_FromFirst", {"from": NotRequired[Annotated[int, "The first label's version, if it has one"]]}
)


class Difference(_FromFirst):
    """A prompt that two labels disagree on."""

    name: Annotated[str, "The prompt"]
    to: NotRequired[Annotated[int, "The second label's version, if it has one"]]


class RunningCanary(TypedDict):
    """A version that some keys get in place of the label's own."""

    name: Annotated[str, "The prompt"]
    label: Annotated[str, "The label"]
    version: Annotated[int, "The candidate"]
    percent: Annotated[float, "Its share of the keys"]


class Comparison(TypedDict):
    """How two labels differ, over all their prompts."""

    revision: Annotated[int, "The revision compared"]
    changes: Annotated[list[Difference], "By name"]
    unchanged: Annotated[int, "How many prompts have one version under both"]
    canaries: NotRequired[Annotated[list[RunningCanary], "If either label runs any"]]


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
    notes: Annotated[list[str], "What else changes in the model call, such as its model"]


class ForeignFile(TypedDict):
    """Another tool's file."""

    path: Annotated[str, "From the folder's root"]
    format: Annotated[str, "As for `--format`"]


class PromptSource(TypedDict):
    """A file of a prompt."""

    prompt: Annotated[Json, "A [packed prompt](#packed-prompts-and-parts)"]
    text: Annotated[str, "Its text"]
    revision: Annotated[int, "The revision to give when publishing an edit of it"]
    translatedFrom: NotRequired[Annotated[ForeignFile, "If `text` is a translation of that file"]]


class PartialUser(TypedDict):
    """A prompt that has a shared file."""

    name: Annotated[str, "The prompt"]
    label: Annotated[str, "The one asked for, or that of `fillFrom`"]
    version: NotRequired[Annotated[int, "In a store"]]


class PartialCopy(TypedDict):
    """One text of a shared file."""

    digest: Annotated[str, "To give in `replaces`"]
    text: Annotated[str, "The whole file"]
    users: Annotated[list[PartialUser], "The prompts that have this text, by name"]


class PartialCopies(TypedDict):
    """What an edit of a shared file would replace."""

    copies: Annotated[list[PartialCopy], "One, unless prompts disagree; none if it is not used"]
    labels: Annotated[list[str], "Each label in which a prompt has the file"]


class Fix(TypedDict):
    """A change to the line of a problem that probably mends it."""

    old: Annotated[str, "Text on that line"]
    new: Annotated[str, "What to put in its place"]


class FileProblem(TypedDict):
    """What is wrong with a file."""

    file: Annotated[str, "Its path"]
    line: Annotated[int, "From 1"]
    message: Annotated[str, "The problem, and how to fix it"]
    severity: Annotated[Literal["error", "warning"], "An error stops the file being served"]
    fix: NotRequired[Annotated[Fix, "If it is clear what was meant"]]


class Block(TypedDict):
    """A part of a prompt's body. `source` is what fits no other kind, such as a role in a loop."""

    kind: Annotated[Literal["message", "history", "attachment", "source"], "Which keys it has"]
    role: NotRequired[Annotated[str, "Of a `message`"]]
    cache: NotRequired[Annotated[bool, "Of a `message`: whether its marker says `cache`"]]
    text: NotRequired[Annotated[str, "Of a `message`, or of `source`"]]
    argument: NotRequired[Annotated[str, "Of a `history`: the argument that holds it"]]
    target: NotRequired[Annotated[str, "Of an `attachment`: a path, or `{{ argument }}`"]]


class Form(TypedDict):
    """A prompt's file, as fields."""

    head: Annotated[Json, "The front matter, with its short forms written out"]
    blocks: Annotated[list[Block], "The body, in order"]
    lines: Annotated[list[int], "For each block, the line of the file on which its text starts"]
    markers: Annotated[bool, "False if the file turns markers off, and so is one `user` message"]
    unfit: Annotated[dict[str, str], "The keys of `head` that have the wrong shape, and why"]
    problem: NotRequired[Annotated[FileProblem, "Why the file has no form. The rest is then empty"]]


class Edited(TypedDict):
    """A prompt's file after some edits."""

    text: Annotated[str, "The whole file"]
    form: Annotated[Form, "What it now says"]


class Preview(TypedDict):
    """A draft, compiled and rendered."""

    prompt: Annotated[Json, "A [packed prompt](#packed-prompts-and-parts), without its files"]
    problems: Annotated[list[FileProblem], "Its warnings"]
    paths: Annotated[list[str], "Of the other files that it reads, such as partials and cases"]
    files: NotRequired[Annotated[list[str], "Those of the draft's `files` that it uses"]]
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
    removed: NotRequired[Annotated[list[str], "On the last page: the prompts that lost the label"]]


ChangedSide = Literal["local", "server", "both", "earlier"]


class Changed(TypedDict):
    """Who has changed each file that a folder and a label disagree on."""

    sides: Annotated[
        list[ChangedSide],
        "In order. `earlier` is a text that the folder or a clone has replaced",
    ]
    own: Annotated[list[str], "The prompts whose version the folder or a clone has pushed"]


class Missing(TypedDict):
    """What a push must upload."""

    missing: Annotated[list[str], "The digests whose content the store lacks, or holds damaged"]


ClientState = Literal["current", "behind", "failed", "gone", "unconfirmed"]


class ListedClient(TypedDict):
    """A client's watch of one label. Its name, host, pid, release and error are its own words."""

    name: Annotated[str, "`unnamed` for a replica that gave none"]
    state: Annotated[ClientState, "[What each means](../guides/clients.md#states)"]
    label: Annotated[str, "The label that it watches"]
    revision: NotRequired[Annotated[int, "The newest that it is known to hold"]]
    error: NotRequired[Annotated[str, "What it could not apply"]]
    needsServer: NotRequired[Annotated[str, "The prompts that it cannot render, and what for"]]
    closed: NotRequired[
        Annotated[bool, "If it is gone: whether it stopped on purpose. If not, it is lost"]
    ]
    host: NotRequired[Annotated[str, "Its machine's name, or else its address"]]
    pid: NotRequired[Annotated[int, "Its process"]]
    release: NotRequired[Annotated[str, "Its release of wsserver"]]
    token: Annotated[str, "The name of its token"]
    node: Annotated[str, "The node that it is, or was, connected to"]


class ListedNode(TypedDict):
    """A process that serves the source."""

    name: Annotated[str, "Its machine's name, and its port or process"]
    state: Annotated[Literal["current", "behind", "silent"], "`silent` if unheard for 10 s"]
    revision: Annotated[int, "The revision that it last said it serves"]
    release: Annotated[str, "Its release of wsserver"]


class Clients(TypedDict):
    """Who runs what."""

    revision: Annotated[int, "The newest revision"]
    clients: Annotated[list[ListedClient], "Those in trouble first, then by name"]
    counts: Annotated[dict[str, int], "How many are in each state, whatever the `limit`"]
    lost: Annotated[int, "How many of those that are gone may still serve old prompts"]
    nameless: Annotated[int, "How many more watch with no name, as browsers do"]
    nodes: Annotated[list[ListedNode], "By name"]


class Reported(TypedDict):
    """What a report could not count."""

    unknown: NotRequired[Annotated[list[str], "A few versions that it named and do not exist"]]


class Rollout(TypedDict):
    """How far a revision has got."""

    revision: Annotated[int, "The revision asked about"]
    complete: Annotated[bool, "Whether every node and named client has applied it, and it stands"]
    replacedBy: NotRequired[Annotated[Revision, "A later write that moved one of its labels away"]]
    nodes: Annotated[int, "How many nodes there are"]
    waitingNodes: Annotated[list[ListedNode], "Those that have not applied it"]
    clients: Annotated[int, "How many named clients are expected to apply it"]
    applied: Annotated[int, "How many of those have"]
    failed: Annotated[int, "How many of those received it, and could not"]
    waiting: Annotated[list[ListedClient], "The first 100 of those that have not"]
    unconfirmed: Annotated[int, "How many replicas gave no name, and so confirm nothing"]
    nameless: Annotated[int, "How many watch with no name"]
    lost: Annotated[int, "How many named clients had lost their connection before it was made"]
    lostClients: Annotated[list[ListedClient], "The first 100 of those"]


class Renders(TypedDict):
    servers: Annotated[int, "How often a server rendered it"]
    replicas: Annotated[int, "How often a replica did"]
    last: NotRequired[Annotated[str, "When it was last counted, in UTC. Absent if it never was"]]


class Mean(TypedDict):
    """What was reported of one metric."""

    count: Annotated[int, "How many calls had it"]
    mean: Annotated[float, "Their mean"]


class VersionStats(Renders):
    """The use of one version."""

    version: NotRequired[Annotated[int, "In a store"]]
    digest: Annotated[str, "Its digest"]
    labels: Annotated[list[str], "The labels that point to it now"]
    metrics: NotRequired[Annotated[dict[str, Mean], "By name, with the rate of `failures`"]]


class CanarySide(TypedDict):
    """The calls of the keys on one side of a canary, since its share was last set."""

    version: Annotated[int, "Of this prompt"]
    renders: Annotated[int, "By servers and replicas"]
    reports: Annotated[int, "Outcomes reported, good and bad, and renders that raised"]
    failures: Annotated[int, "The bad ones"]
    failedKeys: Annotated[int, "How many different keys of this side failed, with either version"]
    rate: NotRequired[
        Annotated[float, "Failures for each call, from 0 to 1. Absent if either is unknown"]
    ]
    low: NotRequired[Annotated[float, "The start of its 95% interval"]]
    high: NotRequired[Annotated[float, "The end"]]


GuardVerdict = Literal["no reports", "not worse", "worse"]


class MetricStats(TypedDict):
    """One metric on both sides of a canary. Each bucket of keys counts once in its means."""

    name: Annotated[str, "`failures` is the rate for each call, from 0 to 1"]
    base: NotRequired[Annotated[Mean, "Absent if that side has not reported it"]]
    candidate: NotRequired[Annotated[Mean, "Likewise"]]
    difference: NotRequired[Annotated[float, "The candidate's mean less the base's"]]
    low: NotRequired[Annotated[float, "The start of its interval, once there is one"]]
    high: NotRequired[Annotated[float, "The end"]]
    verdict: Annotated[
        Literal["better", "worse", "higher", "lower", "cannot tell yet"],
        "`higher` and `lower` are for a metric of which nothing says which way is better",
    ]
    limit: NotRequired[Annotated[str, "If it has one"]]
    margin: NotRequired[Annotated[float, "The difference at the limit, if the base has a mean"]]
    standing: NotRequired[
        Annotated[Literal["within", "past", "unknown"], "What has been shown, of that limit"]
    ]


class ChosenStats(TypedDict):
    """The calls of a canary's chosen keys. They are no random sample, and are on neither side."""

    keys: Annotated[int, "How many were chosen"]
    renders: Annotated[int, "By servers and replicas"]
    reports: Annotated[int, "Outcomes reported, good and bad"]
    failures: Annotated[int, "The bad ones"]
    metrics: Annotated[dict[str, Mean], "By name"]


class PastStep(TypedDict):
    """One step that a canary has taken."""

    event: Annotated[
        Literal["started", "changed", "paused", "resumed", "completed", "ended"], "What it did"
    ]
    percent: Annotated[float, "The candidate's share, or the last that it had"]
    revision: Annotated[int, "Its revision"]
    time: Annotated[str, "When"]
    author: Annotated[str, "A token's name, `ramp` or `guard`"]
    message: NotRequired[Annotated[str, "From `ramp` or `guard`, it has the figures"]]


class CanaryStats(TypedDict):
    """The canary that a label runs, or that its last move ended or completed."""

    label: Annotated[str, "The label"]
    state: Annotated[Literal["running", "completed", "ended"], "Where it stands"]
    percent: Annotated[float, "The candidate's share of the keys"]
    guard: Annotated[bool, "Whether the guard may end it"]
    prompts: Annotated[int, "How many prompts it has. The figures are of all together"]
    revision: Annotated[int, "Of its last step"]
    author: Annotated[str, "Of that step: a token's name, `ramp` or `guard`"]
    base: Annotated[CanarySide, "The other keys"]
    candidate: Annotated[CanarySide, "Its keys"]
    keylessRenders: Annotated[int, "Calls that had no key, and so got the base"]
    keylessReports: Annotated[int, "Outcomes that had no key, and so do not count"]
    evidence: Annotated[float, "That the candidate is worse, from all its shares. It starts at 1"]
    verdict: Annotated[GuardVerdict, "`worse` if the evidence has reached 20"]
    summary: Annotated[str, "The verdict, for people"]
    metrics: NotRequired[Annotated[list[MetricStats], "`failures`, and then the others by name"]]
    chosen: NotRequired[Annotated[ChosenStats, "If it has chosen keys"]]
    ramp: NotRequired[Annotated[Ramp, "If it has one"]]
    waitingFor: NotRequired[Annotated[str, "What its ramp needs for the next step, for people"]]
    steps: NotRequired[Annotated[list[PastStep], "Its last 100, the oldest first"]]


class PromptStats(Renders):
    """The use of one prompt."""

    name: Annotated[str, "The prompt"]
    versions: Annotated[
        list[VersionStats], "Those that were rendered or have a label, the newest first"
    ]
    canaries: NotRequired[Annotated[list[CanaryStats], "By label, if it has any"]]


class Stats(TypedDict):
    """How often prompts were rendered."""

    since: Annotated[str, "When counting began, in UTC"]
    prompts: Annotated[
        list[PromptStats], "By name. One with over 2,000 versions goes on in the next page"
    ]
    unsaved: NotRequired[Annotated[str, "If some figures are not saved, and so are missing: why"]]
    uncounted: Annotated[int, "How many replicas gave no name, and may not report their renders"]
    nextCursor: NotRequired[Annotated[str, "If there are more"]]


class ToolCall(TypedDict):
    """A model's call to a tool."""

    id: Annotated[str, "For its result"]
    name: Annotated[str, "The tool"]
    args: Annotated[Any, "An object; or the model's text, if that is no JSON object"]


class Answer(TypedDict):
    """What a model said to a prompt."""

    text: Annotated[str, "All of it, with no reasoning and no tool call"]
    toolCalls: Annotated[list[ToolCall], "In the order made"]
    model: Annotated[str, "As `PROVIDER:NAME`"]
    stop: Annotated[
        str, "`end`, `tool_calls`, `length` if it was cut short, or the provider's own word"
    ]
    seconds: Annotated[float, "From the request to the end of the answer"]
    inputTokens: NotRequired[Annotated[int, "If the provider says"]]
    outputTokens: NotRequired[Annotated[int, "If the provider says"]]
    cost: NotRequired[Annotated[float, "In US dollars, if the model's price is known"]]
    name: Annotated[str, "The prompt"]
    version: NotRequired[Annotated[int, "In a store"]]
    digest: Annotated[str, "Its digest"]
    ignored: Annotated[list[str], "The arguments that it lacks"]
    missing: Annotated[list[str], "The keys that it printed, and that the arguments lack"]


class ListedCase(TypedDict):
    """One of a prompt's cases."""

    title: Annotated[str, "Its description, or else its arguments"]
    digest: Annotated[str, "Of what it checks. Two versions that share a case share this"]
    file: Annotated[str, "Where it is written"]
    line: Annotated[int, "From 1"]


class DescribedCase(ListedCase):
    """A case, with what it gives and checks. Past 2 MiB in all, the largest cases have neither."""

    arguments: NotRequired[Annotated[Json, "Its `vars`. One with a number past 2**53 is JSON text"]]
    assertions: NotRequired[Annotated[list[Json], "Each with its `type`, and any `value`"]]
    toolResults: NotRequired[Annotated[dict[str, str], "What each tool answers"]]
    echo: NotRequired[Annotated[bool, "Whether it checks the rendered prompt, with no model"]]


class Cases(TypedDict):
    """The cases of one version or draft."""

    digest: Annotated[str, "The prompt's"]
    cases: Annotated[list[DescribedCase], "In the order written. Empty if it has none"]


CaseStatus = Literal["passed", "failed", "error"]


class Outcome(TypedDict):
    """One run of one case."""

    case: Annotated[int, "Its index in `cases`"]
    attempt: Annotated[int, "From 1, up to `repeat`"]
    status: Annotated[CaseStatus, "`error` if it could not be judged, as when a provider fails"]
    reasons: Annotated[list[str], "Why it did not pass"]
    byPrompt: NotRequired[
        Annotated[bool, "For an error: the prompt or the case caused it, so it counts as a failure"]
    ]
    answer: NotRequired[
        Annotated[str, "What was checked, up to 64,000 characters; fewer past 125 runs"]
    ]
    toolCalls: NotRequired[Annotated[list[ToolCall], "If it made any; long ones are cut short"]]
    stop: NotRequired[Annotated[str, "As in an answer, for the model's last turn"]]
    seconds: NotRequired[Annotated[float, "How long the model took, in all its turns"]]
    inputTokens: NotRequired[
        Annotated[int, "Likewise, if the provider says. A judge's are not in it"]
    ]
    outputTokens: NotRequired[Annotated[int, "Likewise"]]
    cost: NotRequired[Annotated[float, "Of those tokens, in US dollars, if the price is known"]]
    storedAt: NotRequired[Annotated[str, "If it is from an earlier run: when, in UTC"]]


StoredOutcomes = dict[str, list[Outcome]]


class Outcomes(TypedDict):
    """What the store has of the runs of one content on one model."""

    cases: Annotated[
        StoredOutcomes, "Each case's outcomes, by its digest and a hash of the models asked"
    ]


class RecordedVerdict(TypedDict):
    """How the last run of a version's cases on its default model went."""

    passed: Annotated[bool, "Whether all did"]
    time: Annotated[str, "In UTC"]
    author: Annotated[str, "The name of the token"]


class SuiteHead(TypedDict):
    name: Annotated[str, "The prompt"]
    version: NotRequired[Annotated[int, "In a store"]]
    digest: Annotated[str, "Its digest"]
    model: NotRequired[Annotated[str, "The model, if a case needs one and there is one"]]
    warning: NotRequired[Annotated[str, "If that may not be the model that was meant"]]
    cases: Annotated[list[ListedCase], "In the order written"]


class ListedSuite(SuiteHead):
    """A prompt that has cases."""

    verdict: NotRequired[Annotated[RecordedVerdict, "If one is recorded for this content"]]


class Suites(TypedDict):
    """The prompts that have cases."""

    suites: Annotated[list[ListedSuite], "By name"]
    nextCursor: NotRequired[Annotated[str, "If there are more"]]


class Verdict(SuiteHead):
    """How a prompt's cases went."""

    status: Annotated[CaseStatus, "`failed` if any did, else `error` if any is, else `passed`"]
    outcomes: Annotated[list[Outcome], "By case, and then by attempt"]
    recorded: Annotated[bool, "Whether the store now has this as the verdict on this content"]
    halt: NotRequired[Annotated[str, "Why its model was asked no more, such as a wrong key"]]


ProposalState = Literal["open", "stale", "approved", "rejected"]


class Decision(TypedDict):
    """The approval or the rejection of a proposal."""

    by: Annotated[str, "Who made it"]
    revision: Annotated[int, "Its revision"]
    time: Annotated[str, "In UTC"]
    message: NotRequired[Annotated[str, "Why"]]


class Proposal(TypedDict):
    """A write that was held for a second approver."""

    id: Annotated[int, "Its number"]
    state: Annotated[ProposalState, "Only `wsserver/proposal` looks for new findings"]
    stale: NotRequired[Annotated[str, "Why it is stale"]]
    revision: Annotated[int, "The revision that made it"]
    time: Annotated[str, "In UTC"]
    author: Annotated[str, "The proposer"]
    action: Annotated[str, "The method, such as `push`"]
    message: NotRequired[Annotated[str, "The proposer's reason"]]
    accepted: Annotated[list[FindingCode], "The codes of the findings that the proposer accepted"]
    plan: Annotated[str, "Names its moves, for the approval to give"]
    count: Annotated[int, "How many labels it moves"]
    changes: Annotated[list[Move], "20 of those moves; in `ApprovalRequired`, all"]
    decision: NotRequired[Annotated[Decision, "If it was approved or rejected"]]
    mayApprove: Annotated[bool, "Whether this caller can approve it now"]
    whyNot: NotRequired[Annotated[str, "If not, why"]]
    mayReject: Annotated[bool, "Whether this caller can reject it"]
    findings: NotRequired[
        Annotated[list[Finding], "Not in a list. While it is open, only those that still hold"]
    ]
    warnings: NotRequired[Annotated[list[str], "Not in a list: those that the proposer was given"]]
    suites: NotRequired[
        Annotated[
            list[ListedSuite],
            "From `wsserver/proposal`: the cases and verdicts of both sides of these moves",
        ]
    ]
    nextCursor: NotRequired[Annotated[str, "From `wsserver/proposal`: if there are more moves"]]


class Proposals(TypedDict):
    """Some of the proposals."""

    proposals: Annotated[list[Proposal], "The newest first"]
    nextCursor: NotRequired[Annotated[str, "If there are more"]]


class PushReceipt(Receipt):
    """From `client.push`: the server's receipt, and the folder's warnings."""

    problems: list[FileProblem]


class PullReport(TypedDict):
    """From `client.pull`: what happened to each path in the folder."""

    revision: int
    created: list[str]
    updated: list[str]
    unchanged: list[str]
    # Those that only the folder has changed or deleted.
    kept: list[str]
    # Those of prompts that have lost the label. They are not deleted.
    removed: list[str]
