"""The table of methods: each one's params, result, scope, and whether it is safe to send again.

The server dispatches and checks calls by it, the Python client is typed by it, and
docs/reference/methods.md is generated from it. It has no handlers, so that clients can import it.
"""

import re
from collections.abc import Iterable
from dataclasses import KW_ONLY, dataclass
from itertools import pairwise
from typing import Annotated, Any, Generic, NotRequired, TypedDict, TypeVar

from wsserver import results
from wsserver.access.identity import Scope, check_prefixes
from wsserver.errors import InvalidArguments, Unavailable
from wsserver.findings import ACCEPTABLE
from wsserver.prompt.canary import SIDES, WHOLE, as_key
from wsserver.prompt.files import Unreadable, inside_path, is_digest
from wsserver.prompt.names import LATEST, is_label, is_name, is_version
from wsserver.prompt.problems import did_you_mean
from wsserver.results import Json

MAX_MESSAGE_LENGTH = 2000
HISTORY_PAGE = 50
MAX_HISTORY_PAGE = 500
MAX_WRITE_ID_LENGTH = 64
MAX_DIFFED_MOVES = 20
MAX_MERGED = 64
MAX_EDITED_FILES = 100
MAX_EDITS = 100
MAX_REPEAT = 100
REVISIONS_PAGE = 20
MAX_REVISIONS_PAGE = 100
MAX_REPORTED = 1000
MAX_CLIENT_ID_LENGTH = 64
MAX_ROLLOUT_LABELS = 1000
MAX_FEATURES = 1000
MAX_RAMP_STEPS = 20
MAX_HOLD_SECONDS = 30 * 86_400
MAX_CHOSEN_KEYS = 10_000
MAX_FEATURE_LENGTH = 100
MAX_MODEL_LENGTH = 200
MAX_METRIC_VALUE = 1e12
_METRIC_NAME = re.compile(r"(?!failures$)[a-z][a-z0-9_]{0,39}")

# The notifications that a server sends.
UPDATE = "wsserver/update"
PROGRESS = "wsserver/progress"
LIST_CHANGED = "notifications/prompts/list_changed"

_Params = TypeVar("_Params")
_Result = TypeVar("_Result")


@dataclass(frozen=True, slots=True, eq=False)
class Method(Generic[_Params, _Result]):
    name: str
    params: type[_Params]
    result: type[_Result]
    summary: str
    _: KW_ONLY
    # The least that it takes. `access/checks.py` judges a write again, by its moves.
    scope: Scope = Scope.READ
    # Whether a client sends it again when the connection is lost before the reply. A write that
    # moves labels has a `writeId` for that.
    is_repeatable: bool = True
    # Whether it changes a store. One connection's writes run in the order that they were sent.
    is_write: bool = False
    # For a read that can be costly: one connection's run one at a time, apart from its writes.
    is_queued: bool = False
    # Whether it stays unanswered until it is cancelled or the server closes.
    is_subscription: bool = False
    is_batchable: bool = True
    is_rate_limited: bool = True
    # False if MCP 2026-07-28 removed it.
    is_modern: bool = True
    # Whether its result carries cache hints in MCP 2026-07-28.
    is_cacheable: bool = False

    def __post_init__(self) -> None:
        gives_receipt = self.result is results.Receipt
        if (self.is_write or gives_receipt) and self.scope < Scope.UNDO:
            raise TypeError(f"{self.name} changes the store, so it needs the scope write, or undo")
        if gives_receipt and not self.is_write:
            raise TypeError(f"{self.name} moves labels, so declare it with _write")


def _write(
    name: str, params: type[_Params], summary: str, scope: Scope = Scope.WRITE
) -> Method[_Params, results.Receipt]:
    return Method(name, params, results.Receipt, summary, scope=scope, is_write=True)


def _read(
    name: str, params: type[_Params], result: type[_Result], summary: str, scope: Scope = Scope.READ
) -> Method[_Params, _Result]:
    return Method(name, params, result, summary, scope=scope, is_queued=True)


def _long_read(
    name: str, params: type[_Params], result: type[_Result], summary: str
) -> Method[_Params, _Result]:
    """For a read whose cost grows with the store, which a batch would multiply."""
    return Method(name, params, result, summary, is_queued=True, is_batchable=False)


def _subscription(
    name: str, params: type[_Params], summary: str, scope: Scope = Scope.READ
) -> Method[_Params, Json]:
    return Method(
        name,
        params,
        Json,
        summary,
        scope=scope,
        is_subscription=True,
        is_batchable=False,
        is_repeatable=False,
    )


def _check_label(label: str) -> None:
    if not is_label(label):
        raise InvalidArguments(
            f"Invalid label: {label[:80]!r}; a label starts with a letter, has up to 64 letters, "
            f"digits and '._-', and does not look like a version number"
        )


def _check_movable(label: str) -> None:
    _check_label(label)
    if label == LATEST:
        raise InvalidArguments(f"Invalid label: {LATEST} always follows the newest version")


def _check_bare_name(name: str) -> None:
    if "@" in name:
        raise InvalidArguments(f"Invalid name: give the prompt's name alone, not {name}")


def _check_message(message: str) -> None:
    if len(message.strip()) > MAX_MESSAGE_LENGTH or "\0" in message:
        raise InvalidArguments(
            f"Invalid message: it has at most {MAX_MESSAGE_LENGTH:,} characters, and no NUL"
        )


def _check_digests(values: list[object]) -> None:
    if not all(map(is_digest, values)):
        raise InvalidArguments("Invalid params: a digest is a SHA-256, in lower-case hexadecimal")


def _check_pulled(values: list[object]) -> None:
    _check_digests([each.partition(" ")[0] if isinstance(each, str) else each for each in values])


def _check_write_id(write_id: str) -> None:
    if not 0 < len(write_id) <= MAX_WRITE_ID_LENGTH:
        raise InvalidArguments(f"Invalid writeId: it has 1 to {MAX_WRITE_ID_LENGTH} characters")


def _check_accept(codes: list[object]) -> None:
    for code in codes:
        if code not in ACCEPTABLE:
            hint = did_you_mean(str(code), ACCEPTABLE) or f"; only {', '.join(ACCEPTABLE)} can be"
            raise InvalidArguments(f"Invalid params: {str(code)[:80]!r} cannot be accepted{hint}")


def _check_text(text: str) -> None:
    if not 0 < len(text) <= 200 or "\0" in text:
        raise InvalidArguments(
            "Invalid params: a filter or an id has 1 to 200 characters, and no NUL"
        )


def _check_version(number: object) -> None:
    if type(number) is not int or not is_version(str(number)):
        raise InvalidArguments("Invalid params: a version is a whole number, from 1")


def _check_merged(numbers: list[object]) -> None:
    if len(numbers) > MAX_MERGED:
        raise InvalidArguments(f'Invalid params: "merged" has at most {MAX_MERGED} versions')
    for number in numbers:
        _check_version(number)


def _check_edited_files(texts: Json) -> None:
    if len(texts) > MAX_EDITED_FILES or not all(isinstance(each, str) for each in texts.values()):
        raise InvalidArguments(
            f'Invalid params: "files" has up to {MAX_EDITED_FILES} texts, by path'
        )
    for path in texts:
        try:
            if (spelling := inside_path(path)) != path:
                raise Unreadable(f"write it as {spelling[:80]!r}")
        except Unreadable as reason:
            raise InvalidArguments(f"Invalid path: {path[:80]!r}: {reason}") from None


def _check_replaces(copies: Json) -> None:
    if len(copies) > MAX_EDITED_FILES or not all(isinstance(v, list) for v in copies.values()):
        raise InvalidArguments('Invalid params: "replaces" has a list of digests for each path')
    for digests in copies.values():
        _check_digests(digests)


def _check_is_prompt(kind: str) -> None:
    if kind != "ref/prompt":
        raise InvalidArguments('Invalid params: this server completes only "ref/prompt"')


def _check_labels(labels: list[object]) -> None:
    if len(labels) > MAX_ROLLOUT_LABELS or not all(isinstance(each, str) for each in labels):
        raise InvalidArguments(f'Invalid params: "labels" has at most {MAX_ROLLOUT_LABELS} strings')


def _check_features(names: list[object]) -> None:
    if len(names) > MAX_FEATURES or not all(
        isinstance(each, str) and len(each) <= MAX_FEATURE_LENGTH for each in names
    ):
        raise InvalidArguments(
            f'Invalid params: "features" has at most {MAX_FEATURES:,} strings, '
            f"each of up to {MAX_FEATURE_LENGTH} characters"
        )


def _check_revision(revision: int) -> None:
    if not 0 <= revision < 2**62:
        raise InvalidArguments("Invalid params: a revision is a whole number, from 0")


def _check_limit(limit: int) -> None:
    if limit < 1:
        raise InvalidArguments('Invalid params: "limit" is positive')


def _check_repeat(count: int) -> None:
    if not 1 <= count <= MAX_REPEAT:
        raise InvalidArguments(f'Invalid params: "repeat" is from 1 to {MAX_REPEAT}')


def _check_client_id(client_id: str) -> None:
    if not 0 < len(client_id) <= MAX_CLIENT_ID_LENGTH:
        raise InvalidArguments(f'Invalid params: "id" has 1 to {MAX_CLIENT_ID_LENGTH} characters')


def _check_share(share: int) -> None:
    if not 0 <= share <= WHOLE:
        raise InvalidArguments(f'Invalid params: "share" is from 0 to {WHOLE:,}')


def _check_ramp(shares: list[Any]) -> None:
    is_sound = 0 < len(shares) <= MAX_RAMP_STEPS and all(type(each) is int for each in shares)
    if not (is_sound and all(low < high for low, high in pairwise([0, *shares, WHOLE]))):
        raise InvalidArguments(
            f'Invalid params: "ramp" has 1 to {MAX_RAMP_STEPS} shares, which rise, '
            f"from 1 to {WHOLE - 1:,}"
        )


def _check_hold(seconds: int) -> None:
    if not 0 <= seconds <= MAX_HOLD_SECONDS:
        raise InvalidArguments("Invalid params: a hold is from 0 seconds to 30 days")


def _check_limits(limits: list[object]) -> None:
    if len(limits) > MAX_REPORTED or not all(isinstance(each, str) for each in limits):
        raise InvalidArguments('Invalid params: "limits" has strings, such as "score>-5%"')


def _check_keys(keys: list[object]) -> None:
    if len(keys) > MAX_CHOSEN_KEYS or not all(map(is_digest, keys)):
        raise InvalidArguments(
            f'Invalid params: "keys" has the SHA-256 of up to {MAX_CHOSEN_KEYS:,} keys, '
            f"in lower-case hexadecimal"
        )


def _entries(key: str, entries: list[object]) -> list[object]:
    if len(entries) > MAX_REPORTED:
        raise InvalidArguments(f'Invalid params: "{key}" has at most {MAX_REPORTED:,} entries')
    return entries


def _check_versions(versions: int) -> None:
    if versions < 0:
        raise InvalidArguments('Invalid params: "versions" is 0 or more')


def _check_renders(renders: list[object]) -> None:
    for entry in _entries("renders", renders):
        match entry:
            case [str(), str(), int(count)] if 0 < count < 2**32:
                continue
        raise InvalidArguments('Invalid params: an entry of "renders" is [name, digest, count]')


def _check_local_files(files: list[object]) -> None:
    for entry in _entries("files", files):
        match entry:
            case [str(name), int(), str(), copy] if is_name(name) and (
                copy is None or is_digest(copy)
            ):
                continue
        raise InvalidArguments(
            'Invalid params: an entry of "files" is [name, version, path, digest]'
        )


def _check_sides(sides: list[object]) -> None:
    for entry in _entries("sides", sides):
        match entry:
            case [str(), int(), side, int(count)] if side in SIDES and 0 < count < 2**32:
                continue
        raise InvalidArguments('Invalid params: an entry of "sides" is [salt, since, side, count]')


def _check_outcomes(outcomes: list[object]) -> None:
    for entry in _entries("outcomes", outcomes):
        match entry:
            case [str(), int(), str() | None, key, bool() | None as ok, int(count), *more] if (
                0 < count < 2**32
            ):
                as_key(key)
                if _are_metrics(more, count) if more else ok is not None:
                    continue
        raise InvalidArguments(
            'Invalid params: an entry of "outcomes" is [name, version, label, key, ok, count], '
            "and may go on with {metric: [count, sum]} and a model or null"
        )


def _are_metrics(more: list[object], calls: int) -> bool:
    match more:
        case [dict(metrics), str() | None as model] if len(model or "") <= MAX_MODEL_LENGTH:
            return all(map(_METRIC_NAME.fullmatch, metrics)) and _are_sums(metrics.values(), calls)
    return False


def _are_sums(sums: Iterable[Any], calls: int) -> bool:
    """With no `match`, which is too slow for the 35,000 that one report can have."""
    # A sum of floats can round past the bound.
    most = MAX_METRIC_VALUE * 1.001
    try:
        for count, total in sums:
            if not (isinstance(count, int) and 0 < count <= calls and abs(total) <= count * most):
                return False
    except (TypeError, ValueError):
        return False
    return True


# Marks a param that names a prompt. A token with prefixes is refused any name outside them.
NAMES_A_PROMPT = object()

_Reference = Annotated[str, "A reference", NAMES_A_PROMPT]
_BareName = Annotated[str, "The prompt, with no `@`", _check_bare_name, NAMES_A_PROMPT]
_OnlyPrompt = Annotated[str, "Only this prompt", NAMES_A_PROMPT]
_OnlyLabel = Annotated[str, "Only this label", _check_label]
_Prefixes = Annotated[list[str], "Only the prompts whose names start so", check_prefixes]
_Label = Annotated[str, "By default `production`", _check_label]
_MovableLabel = Annotated[str, "The label to move, by default `production`", _check_movable]
_Cursor = Annotated[str, "The `nextCursor` of the page before"]
_Arguments = Annotated[Json, "The prompt's arguments, by name"]


class Empty(TypedDict):
    pass


# MCP's methods


class GetParams(TypedDict):
    name: _Reference
    arguments: NotRequired[_Arguments]


class ListParams(TypedDict):
    cursor: NotRequired[_Cursor]


class CompletedPrompt(TypedDict):
    type: Annotated[str, _check_is_prompt]
    name: _Reference


class CompletedArgument(TypedDict):
    name: str
    value: NotRequired[str]


class CompletionContext(TypedDict):
    arguments: NotRequired[Json]


class CompleteParams(TypedDict):
    ref: Annotated[CompletedPrompt, "`type`, which is `ref/prompt`, and the prompt's `name`"]
    argument: Annotated[CompletedArgument, "Its `name`, and the `value` typed so far"]
    context: NotRequired[Annotated[CompletionContext, "The other `arguments` so far"]]


class CallToolParams(TypedDict):
    name: Annotated[str, "The tool"]
    arguments: NotRequired[Annotated[Json, "The tool's arguments"]]


class InitializeParams(TypedDict):
    protocolVersion: NotRequired[Annotated[str, "If it is unknown, the answer is 2025-11-25"]]


class ListenParams(TypedDict):
    notifications: Annotated[Json, "`promptsListChanged: true` asks for changes"]


class CancelParams(TypedDict):
    requestId: NotRequired[Annotated[object, "The id of the call"]]


GET_PROMPT = Method("prompts/get", GetParams, Json, "Renders a prompt.", scope=Scope.USE)
LIST_PROMPTS = Method(
    "prompts/list",
    ListParams,
    Json,
    "Lists what `production` serves, or the label of a `use` token, by name.",
    scope=Scope.USE,
    is_cacheable=True,
)
COMPLETE = Method(
    "completion/complete",
    CompleteParams,
    Json,
    "Gives up to 100 values for an argument, from its choices, suggestions or completer.",
    scope=Scope.USE,
)
LIST_TOOLS = Method(
    "tools/list",
    Empty,
    Json,
    "Lists two tools with `--tools`, or else none.",
    scope=Scope.USE,
    is_cacheable=True,
)
CALL_TOOL = Method("tools/call", CallToolParams, Json, "Calls one of those tools.", scope=Scope.USE)
INITIALIZE = Method(
    "initialize",
    InitializeParams,
    Json,
    f"Agrees on a protocol version. From then on the connection gets `{LIST_CHANGED}`.",
    scope=Scope.USE,
    is_modern=False,
    is_batchable=False,
)
PING = Method(
    "ping", Empty, Empty, "Checks that the connection works.", scope=Scope.USE, is_modern=False
)
DISCOVER = Method(
    "server/discover",
    Empty,
    Json,
    "Gives the protocol versions and capabilities, in MCP 2026-07-28.",
    scope=Scope.USE,
    is_cacheable=True,
)
LISTEN = _subscription(
    "subscriptions/listen",
    ListenParams,
    f"Sends `{LIST_CHANGED}`, tagged with the call's id, in MCP 2026-07-28.",
    scope=Scope.USE,
)
INITIALIZED = Method(
    "notifications/initialized", Empty, Empty, "Is accepted, and not needed.", scope=Scope.USE
)
CANCEL = Method(
    "notifications/cancelled",
    CancelParams,
    Empty,
    "Stops a call or a subscription, which then gets no reply.",
    scope=Scope.USE,
    is_rate_limited=False,
)


# Our methods that read


class AuthenticateParams(TypedDict):
    token: Annotated[str, "The secret"]


class Heartbeat(TypedDict):
    """How current a node is."""

    revision: Annotated[int, "The revision served"]
    age: Annotated[float, "Seconds since the node last made sure that this is the newest"]
    problem: NotRequired[Annotated[str, "Why the node cannot follow its source"]]
    sending: NotRequired[Annotated[bool, "An update for this connection is not yet all sent"]]


def empty_source(label: str, revision: int) -> Unavailable:
    """What fails a replica's watch, in place of a reset that would leave it with no prompts."""
    return Unavailable(
        f"The server has none of the prompts of the label {label}, so the replica keeps its own; "
        "check that label's spelling, and that the server's volume is mounted",
        data={"emptyAtRevision": revision},
    )


_ClientId = Annotated[str, "Random, and the same each time the watch resumes", _check_client_id]


class WatchingClient(TypedDict):
    id: _ClientId
    name: NotRequired[str]
    host: NotRequired[str]
    pid: NotRequired[int]
    release: NotRequired[str]
    attempt: NotRequired[int]


class WatchParams(TypedDict):
    label: NotRequired[_Label]
    client: NotRequired[Annotated[WatchingClient, "[Who is watching](#confirming-an-update)"]]
    have: NotRequired[Annotated[Json, "The digest of each prompt that the client holds, by name"]]
    revision: NotRequired[Annotated[int, "From the last update applied"]]
    stamp: NotRequired[Annotated[str, "From the last update applied"]]
    contents: NotRequired[Annotated[bool, "`false` leaves the files out"]]
    features: NotRequired[
        Annotated[list[str], "The [features](#features) that it has", _check_features]
    ]
    level: NotRequired[Annotated[int, "The [name of a set](#language-levels) of features"]]
    canaries: NotRequired[Annotated[bool, "Also send [the candidates](#canaries) of canaries"]]
    everyRevision: NotRequired[Annotated[bool, "Also send revisions that leave the label as it is"]]


class AcknowledgeParams(TypedDict):
    id: Annotated[str, "The `id` of the watch's `client`", _check_client_id]
    revision: NotRequired[Annotated[int, "Of the update that it has applied", _check_revision]]
    error: NotRequired[Annotated[str, "What it could not apply, of this update or an earlier one"]]
    closed: NotRequired[Annotated[bool, "It has stopped watching, on purpose"]]


class ReportParams(TypedDict):
    renders: NotRequired[
        Annotated[list[Any], "Each `[name, digest, count]`, since the last report", _check_renders]
    ]
    sides: NotRequired[
        Annotated[list[Any], "Those of canaries, each `[salt, since, side, count]`", _check_sides]
    ]
    outcomes: NotRequired[
        Annotated[
            list[Any],
            "Each `[name, version, label, key, ok, count]`, which may go on with "
            "`{metric: [count, sum]}` and a model. The label, the key and the model can be null. "
            "So can `ok` if there are metrics: that is feedback, and counts as no call",
            _check_outcomes,
        ]
    ]


class ClientsParams(TypedDict):
    label: NotRequired[_OnlyLabel]
    limit: NotRequired[Annotated[int, "List no more clients than this", _check_limit]]


class RolloutParams(TypedDict):
    revision: Annotated[int, "From a receipt", _check_revision]
    labels: NotRequired[Annotated[list[str], "Only the clients of these", _check_labels]]


class StatsParams(TypedDict):
    name: NotRequired[_BareName]
    versions: NotRequired[
        Annotated[int, "Of each prompt, only this many, and those with a label", _check_versions]
    ]
    cursor: NotRequired[_Cursor]


class RevisionsParams(TypedDict):
    label: NotRequired[Annotated[str, "Only those that moved this label", _check_label]]
    before: NotRequired[Annotated[int, "Only those below this revision", _check_revision]]
    limit: NotRequired[
        Annotated[int, f"By default {REVISIONS_PAGE}, at most {MAX_REVISIONS_PAGE}", _check_limit]
    ]


_AnyLabel = Annotated[str, "A label", _check_label]
CompareParams = TypedDict("CompareParams", {"from": _AnyLabel, "to": _AnyLabel})


class PullParams(TypedDict):
    label: NotRequired[_Label]
    prefixes: NotRequired[_Prefixes]
    cursor: NotRequired[_Cursor]


class HistoryParams(TypedDict):
    name: NotRequired[_OnlyPrompt]
    label: NotRequired[_OnlyLabel]
    author: NotRequired[Annotated[str, "Only what this name wrote or approved", _check_text]]
    since: NotRequired[
        Annotated[
            str,
            "Only those after a revision (`12`), in the last `30m`, `2h`, `3d` or `1w`, or from "
            "an ISO 8601 date or time, which is in UTC unless it says",
            _check_text,
        ]
    ]
    limit: NotRequired[Annotated[int, f"By default {HISTORY_PAGE}, at most {MAX_HISTORY_PAGE}"]]
    cursor: NotRequired[_Cursor]


DiffParams = TypedDict("DiffParams", {"from": _Reference, "to": _Reference})


class AncestorParams(TypedDict):
    name: _BareName
    a: Annotated[int, "A version", _check_version]
    b: Annotated[int, "Another", _check_version]


class SourceParams(TypedDict):
    name: _Reference
    path: NotRequired[
        Annotated[str, "A text file that it includes, to get that in place of its own"]
    ]


class MissingParams(TypedDict):
    digests: Annotated[list[str], "Of files' contents", _check_digests]


class FolderId(TypedDict):
    id: Annotated[str, _check_text]
    since: Annotated[int, _check_revision]
    inGit: NotRequired[bool]


class Ancestry(TypedDict):
    has: Annotated[list[str], _check_pulled]
    lacks: Annotated[list[str], _check_pulled]
    shallow: NotRequired[bool]


class FromFolder(TypedDict):
    pulled: NotRequired[
        Annotated[
            list[str],
            "The versions that it has pulled, each as `DIGEST NAME` or `DIGEST`",
            _check_pulled,
        ]
    ]
    folder: NotRequired[
        Annotated[FolderId, "Its random `id`, the revision `since` which it has that, and `inGit`"]
    ]
    place: NotRequired[Annotated[str, "A hash of its machine and its path", _check_text]]


class ChangedParams(FromFolder):
    label: NotRequired[_Label]
    files: Annotated[
        list[Any],
        f"Up to {MAX_REPORTED:,}, each `[name, version, path, digest]`: a file of a version, "
        "and the digest of the folder's copy, or null",
        _check_local_files,
    ]


_FillFrom = Annotated[
    str,
    "Another label, such as `production`. A prompt that uses the file there, and has never had "
    "`label`, counts too, starting from that version",
    _check_label,
]


class PartialParams(TypedDict):
    path: Annotated[str, "Of a partial, or of another text file that prompts use"]
    label: NotRequired[_Label]
    fillFrom: NotRequired[_FillFrom]


_EditedFiles = Annotated[
    dict[str, str],
    f"Up to {MAX_EDITED_FILES} new or edited partials, by path. Only those that it uses count",
    _check_edited_files,
]
_TextOfDraft = Annotated[
    str,
    "The whole file of a draft. With `files`, by default that of `base`, of what `label` serves, "
    "or of what `production` does",
]


class DraftOrigin(TypedDict):
    name: Annotated[str, "The prompt", NAMES_A_PROMPT]
    label: NotRequired[_Label]
    base: NotRequired[Annotated[str, "A reference to the version being edited", NAMES_A_PROMPT]]
    preferLabel: NotRequired[
        Annotated[bool, "Take partials from what `label` serves, before those of `base`"]
    ]
    files: NotRequired[_EditedFiles]


class Draft(DraftOrigin):
    text: Annotated[str, "Its whole file"]


class PreviewParams(DraftOrigin):
    text: NotRequired[_TextOfDraft]
    arguments: NotRequired[_Arguments]


AUTHENTICATE = Method(
    "wsserver/authenticate",
    AuthenticateParams,
    results.Caller,
    "Gives a token, for a client that cannot set a header. It must be the first message.",
    scope=Scope.NONE,
    is_batchable=False,
    is_rate_limited=False,
)
STATUS = Method(
    "wsserver/status",
    Empty,
    results.Status,
    "Describes the server and the caller.",
    scope=Scope.USE,
)
HEARTBEAT = Method(
    "wsserver/heartbeat",
    Empty,
    Heartbeat,
    "Says whether the updates sent so far on this connection are [the newest](#staying-live).",
    scope=Scope.USE,
    is_rate_limited=False,
    is_repeatable=False,
)
WATCH = _subscription(
    "wsserver/watch",
    WatchParams,
    f"Sends what a label serves, and each change, as `{UPDATE}`.",
    scope=Scope.USE,
)
ACKNOWLEDGE = Method(
    "wsserver/acknowledge",
    AcknowledgeParams,
    Empty,
    "Says that a watch has [applied an update](#confirming-an-update). It needs no id.",
    scope=Scope.USE,
    is_rate_limited=False,
    is_repeatable=False,
)
REPORT = Method(
    "wsserver/report",
    ReportParams,
    results.Reported,
    f"Tells of renders, and of how they went. Each list has up to {MAX_REPORTED:,} entries.",
    scope=Scope.USE,
    is_rate_limited=False,
    is_batchable=False,
)
CLIENTS = _long_read(
    "wsserver/clients", ClientsParams, results.Clients, "Lists the nodes, and who watches them."
)
ROLLOUT = _long_read(
    "wsserver/rollout", RolloutParams, results.Rollout, "Says who has applied a revision."
)
STATS = _long_read("wsserver/stats", StatsParams, results.Stats, "Counts each version's renders.")
REVISIONS = _long_read(
    "wsserver/revisions", RevisionsParams, results.Revisions, "Lists the writes."
)
COMPARE = _long_read(
    "wsserver/compare", CompareParams, results.Comparison, "Lists where two labels differ."
)
PULL = _read("wsserver/pull", PullParams, results.PullPage, "Gives the files of a label's prompts.")
HISTORY = _read("wsserver/history", HistoryParams, results.History, "Lists the moves of labels.")
DIFF = _read("wsserver/diff", DiffParams, results.Diff, "Compares two versions.")
ANCESTOR = _long_read(
    "wsserver/ancestor",
    AncestorParams,
    results.Ancestor,
    "Finds the version to merge two others from.",
)
ARCHIVED = _long_read(
    "wsserver/archived", ListParams, results.ArchivedPage, "Lists the archived prompts."
)
SOURCE = _read("wsserver/source", SourceParams, results.PromptSource, "Gives a prompt's own file.")
PARTIAL = _long_read(
    "wsserver/partial",
    PartialParams,
    results.PartialCopies,
    "Gives the text of a partial, and the prompts that use it.",
)
MISSING = _read(
    "wsserver/missing", MissingParams, results.Missing, "Says which contents a push must upload."
)
CHANGED = _long_read(
    "wsserver/changed", ChangedParams, results.Changed, "Says which files a pull should replace."
)
PREVIEW = _read(
    "wsserver/preview",
    PreviewParams,
    results.Preview,
    "Compiles and renders a draft, and stores nothing.",
    scope=Scope.WRITE,
)


class EditParams(TypedDict):
    text: Annotated[str, "The whole file of a prompt"]
    edits: NotRequired[
        Annotated[
            list[Json],
            f"Up to {MAX_EDITS}, made in order, all or none. Each has an `op` (`set`, `insert`, "
            '`remove` or `move`) and a `path` in the form, such as `["blocks", 0, "text"]`. The '
            "first two take a `value`, and `move` takes `to`: an item's new index, or a key's "
            "new name",
        ]
    ]


EDIT = _long_read(
    "wsserver/edit",
    EditParams,
    results.Edited,
    "Reads a prompt's file as a form, changes only the lines that the edits must, and stores "
    "nothing.",
)


# Our methods that call models


class Subject(TypedDict):
    name: Annotated[str, "A reference; for a draft, the prompt's name", NAMES_A_PROMPT]
    text: NotRequired[_TextOfDraft]
    files: NotRequired[_EditedFiles]
    label: NotRequired[Annotated[str, "For a draft: as in `wsserver/preview`", _check_label]]
    base: NotRequired[Annotated[str, "For a draft: as in `wsserver/preview`", NAMES_A_PROMPT]]
    preferLabel: NotRequired[Annotated[bool, "For a draft: as in `wsserver/preview`"]]


class SubjectOnModel(Subject):
    model: NotRequired[Annotated[str, "One that the server lists, in place of the default"]]


class ModelCallParams(SubjectOnModel):
    stream: NotRequired[Annotated[bool, f"Send [`{PROGRESS}`](#progress) until the reply"]]


class RunParams(ModelCallParams):
    arguments: NotRequired[_Arguments]
    turns: NotRequired[
        Annotated[
            list[Json],
            "To go on from up to 100 earlier answers. Each has the answer's `text` and "
            "`toolCalls`, and then `results`, with a text for each call, or the user's next "
            "`message`",
        ]
    ]


class CasesParams(ModelCallParams):
    repeat: NotRequired[
        Annotated[int, "How often to run each case, by default once", _check_repeat]
    ]
    casesOf: NotRequired[
        Annotated[
            str,
            "A reference, to run those of its cases that fit in place of the prompt's own. No "
            "verdict is recorded unless they are the same",
            NAMES_A_PROMPT,
        ]
    ]
    on: NotRequired[
        Annotated[
            str,
            "A reference, to run the cases on that version in place of the prompt or the draft",
            NAMES_A_PROMPT,
        ]
    ]
    reuse: NotRequired[Annotated[bool, "Take the stored outcomes of a case that has enough"]]


class OutcomesParams(TypedDict):
    name: Annotated[str, "The prompt", NAMES_A_PROMPT]
    digest: Annotated[str, "Of its content", _check_text]
    model: Annotated[str, "As `PROVIDER:NAME`", _check_text]


class ComparisonParams(SubjectOnModel):
    against: NotRequired[Annotated[str, "The version that it would replace", NAMES_A_PROMPT]]
    outcomes: NotRequired[
        Annotated[
            bool,
            "Give each side its `outcomes`, by the digest of each case that fits it; whether "
            "those are its `own` cases; and any `verdict` and `warning`",
        ]
    ]


class SuitesParams(TypedDict):
    label: NotRequired[_Label]
    name: NotRequired[Annotated[str, "Or a reference, for only that version", NAMES_A_PROMPT]]
    cursor: NotRequired[_Cursor]


def _calling_models(
    name: str, params: type[_Params], result: type[_Result], summary: str
) -> Method[_Params, _Result]:
    """It costs money, so it is never sent again unasked."""
    return Method(
        name, params, result, summary, scope=Scope.WRITE, is_repeatable=False, is_batchable=False
    )


RUN = _calling_models(
    "wsserver/run", RunParams, results.Answer, "Renders a prompt, and has a model answer it."
)
TEST = _calling_models(
    "wsserver/test", CasesParams, results.Verdict, "Runs a prompt's cases, and records the verdict."
)
SUITES = _long_read("wsserver/suites", SuitesParams, results.Suites, "Lists the cases of prompts.")
CASES = _long_read(
    "wsserver/cases",
    Subject,
    results.Cases,
    "Gives the cases of one version or draft, with their inputs and assertions. A draft takes the "
    "scope `write`.",
)
OUTCOMES = _long_read(
    "wsserver/outcomes", OutcomesParams, results.Outcomes, "Gives the stored outcomes of cases."
)
COMPARISON = _long_read(
    "wsserver/comparison",
    ComparisonParams,
    Json,
    "Gives one of the `comparisons` of `test --against --json`, from stored outcomes. It asks no "
    "model: a side's `unrun` counts the cases that have none. A draft takes the scope `write`.",
)


# Our methods that write


class UploadParams(TypedDict):
    parts: Annotated[list[Json], "[Parts](#packed-prompts-and-parts) of files"]


class WriteParams(TypedDict):
    """What every write takes. A write refuses a param that it does not know."""

    message: NotRequired[
        Annotated[str, f"Why, in up to {MAX_MESSAGE_LENGTH:,} characters", _check_message]
    ]
    revision: NotRequired[
        Annotated[int, "It is a conflict if a label involved has moved since this revision"]
    ]
    accept: NotRequired[
        Annotated[
            list[str],
            "The codes of the [findings](findings.md) to go ahead with",
            _check_accept,
        ]
    ]
    allowBreaking: NotRequired[Annotated[bool, "Accepts `breaking`"]]
    skipTests: NotRequired[Annotated[bool, "Accepts `untested`"]]
    overwrite: NotRequired[Annotated[bool, "Accepts `undone`, `discards` and `further-back`"]]
    dryRun: NotRequired[Annotated[bool, "Check it and give the receipt, but change nothing"]]
    diff: NotRequired[
        Annotated[bool, f"In a dry run: give the `diff` of the first {MAX_DIFFED_MOVES} moves"]
    ]
    plan: NotRequired[Annotated[str, "From a dry run. It is a conflict to do anything else"]]
    writeId: NotRequired[
        Annotated[
            str,
            "A random string. If this token has written with it, the answer is that write's "
            "receipt, so a write whose reply was lost can be sent again",
            _check_write_id,
        ]
    ]


class PushParams(WriteParams, FromFolder):
    files: NotRequired[Annotated[Json, 'The whole folder: text, or `{"base64": …}`, by path']]
    prompts: NotRequired[
        Annotated[
            list[Json],
            "Or, after uploading: each prompt's `path`, `source` and `files`, with "
            "`pulled: true` if it is just as it was pulled, and as `borrowed` the paths that the "
            "folder has only from another label",
        ]
    ]
    manifest: NotRequired[Annotated[str, "Or the digest of that list as JSON, itself uploaded"]]
    label: NotRequired[_MovableLabel]
    prefixes: NotRequired[
        Annotated[list[str], "Push and prune only the prompts whose names start so", check_prefixes]
    ]
    prune: NotRequired[Annotated[bool, "Take the label from prompts that the folder lacks"]]
    git: NotRequired[
        Annotated[
            Ancestry,
            "Which versions its history `has` and `lacks`, each as `DIGEST NAME`. "
            "A digest of zeros is a removal. With `shallow`, it has only its last commits",
        ]
    ]


_Replaces = Annotated[
    dict[str, list[str]],
    "For a path in `files`: the digests of the copies that its edit started from, which are none "
    "for a new file. It is a conflict if a prompt has another",
    _check_replaces,
]


class PublishFilesParams(WriteParams):
    files: Annotated[dict[str, str], "The new text of each, by path", _check_edited_files]
    label: NotRequired[_Label]
    replaces: NotRequired[_Replaces]
    fillFrom: NotRequired[_FillFrom]


class PublishParams(WriteParams, Draft):
    replaces: NotRequired[_Replaces]
    fillFrom: NotRequired[_FillFrom]
    basedOn: NotRequired[
        Annotated[int, "It is a conflict unless the label holds this version, or with 0, none"]
    ]
    merged: NotRequired[
        Annotated[
            list[int],
            "The versions that the text builds on besides `base`. With neither, it builds on the "
            "label's version",
            _check_merged,
        ]
    ]


_FromLabel = TypedDict(
    "_FromLabel",
    {"from": NotRequired[Annotated[str, "A label, to promote all its prompts", _check_label]]},
)


class PromoteParams(WriteParams, _FromLabel):
    name: NotRequired[Annotated[str, "Or a reference, to promote one", NAMES_A_PROMPT]]
    label: Annotated[str, "The label to move", _check_movable]
    share: NotRequired[
        Annotated[int, f"For a canary: how many in {WHOLE:,} keys get the version", _check_share]
    ]
    ramp: NotRequired[
        Annotated[list[int], "Or rising shares, for a canary that widens by itself", _check_ramp]
    ]
    holdSeconds: NotRequired[
        Annotated[int, "For a ramp: the least time at each share, by default 600", _check_hold]
    ]
    keys: NotRequired[
        Annotated[
            list[str],
            f"For a canary: the SHA-256 of up to {MAX_CHOSEN_KEYS:,} keys that get the version "
            "whatever its share. Unless that is given it stays, or is 0 for a new canary",
            _check_keys,
        ]
    ]
    limits: NotRequired[
        Annotated[list[str], "For a canary: such as `output_tokens<+25%`", _check_limits]
    ]
    guard: NotRequired[
        Annotated[bool, "For a canary with no `ramp`: `false` keeps the guard from ending it"]
    ]
    prune: NotRequired[Annotated[bool, "With `from`: take the label from prompts that lack that"]]


class RevertParams(WriteParams):
    target: NotRequired[Annotated[int, "The revision to undo", _check_revision]]
    label: NotRequired[
        Annotated[
            str, "Or the label whose last change to undo, by default `production`", _check_movable
        ]
    ]
    prune: NotRequired[Annotated[bool, "Also remove the labels that it created"]]


class RollbackParams(WriteParams):
    name: _BareName
    label: NotRequired[_MovableLabel]


class PauseParams(WriteParams):
    name: _BareName
    label: NotRequired[Annotated[str, "The ramp's label, by default `production`", _check_movable]]


class UnlabelParams(WriteParams):
    name: _BareName
    label: Annotated[str, "The label to remove", _check_movable]


class ArchiveParams(WriteParams):
    name: _BareName


UPLOAD = Method(
    "wsserver/upload",
    UploadParams,
    Empty,
    "Keeps contents for an hour, for a push that does not fit one message.",
    scope=Scope.WRITE,
    is_write=True,
)
PUSH = _write("wsserver/push", PushParams, "Makes a label serve a folder.")
PUBLISH = _write(
    "wsserver/publish",
    PublishParams,
    "Makes a draft a version, and moves a label to it. With `latest`, it only makes the version. "
    "For the `files` that it uses, the same revision does what `wsserver/publishFiles` does.",
)
PUBLISH_FILES = _write(
    "wsserver/publishFiles",
    PublishFilesParams,
    "Changes partials: each of the label's prompts that uses one gets a new version, and the label "
    "moves to them all.",
)
PROMOTE = _write("wsserver/promote", PromoteParams, "Moves a label to existing versions.")
ROLLBACK = _write(
    "wsserver/rollback", RollbackParams, "Returns a label to where it was before.", Scope.UNDO
)
REVERT = _write(
    "wsserver/revert", RevertParams, "Undoes one revision, or a label's last change.", Scope.UNDO
)
PAUSE = _write("wsserver/pause", PauseParams, "Keeps a ramp at its present share.", Scope.UNDO)
UNLABEL = _write("wsserver/unlabel", UnlabelParams, "Removes one label from a prompt.")
ARCHIVE = _write("wsserver/archive", ArchiveParams, "Removes every label from a prompt.")


# Our methods for proposals


def _check_proposal(number: int) -> None:
    if not 0 < number < 2**62:
        raise InvalidArguments("Invalid params: a proposal is a whole number, from 1")


_ProposalId = Annotated[int, "The proposal", _check_proposal]


class ProposalsParams(TypedDict):
    all: NotRequired[Annotated[bool, "Also those that are stale, approved or rejected"]]
    cursor: NotRequired[_Cursor]


class ProposalParams(TypedDict):
    id: _ProposalId
    cursor: NotRequired[_Cursor]


class ApproveParams(TypedDict):
    id: _ProposalId
    message: NotRequired[Annotated[str, "The approver's comment", _check_message]]
    plan: NotRequired[Annotated[str, "From the proposal. It is a conflict to approve another"]]
    dryRun: NotRequired[Annotated[bool, "As for other writes"]]
    writeId: NotRequired[Annotated[str, "As for other writes", _check_write_id]]


class RejectParams(TypedDict):
    id: _ProposalId
    message: Annotated[str, "Why", _check_message]


PROPOSALS = _long_read(
    "wsserver/proposals", ProposalsParams, results.Proposals, "Lists the open proposals."
)
PROPOSAL = _long_read(
    "wsserver/proposal",
    ProposalParams,
    results.Proposal,
    "Gives a proposal with its diffs, findings and verdicts, and checks it again.",
)
APPROVE = _write(
    "wsserver/approve", ApproveParams, "Makes exactly the moves of a proposal.", Scope.PROMOTE
)
REJECT = Method(
    "wsserver/reject",
    RejectParams,
    results.Proposal,
    "Closes a proposal. Anyone but its proposer needs the scope `promote`.",
    scope=Scope.WRITE,
    is_write=True,
)

METHODS = {value.name: value for value in [*globals().values()] if isinstance(value, Method)}
