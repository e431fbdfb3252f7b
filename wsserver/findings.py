"""What the checks on a write can find, and the one table that says what follows from each."""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from wsserver.errors import (
    BreakingChange,
    Conflict,
    Forbidden,
    InvalidArguments,
    InvalidPrompt,
    Untested,
    WsserverError,
)
from wsserver.prompt.problems import summary
from wsserver.results import Finding, FindingCode, Json


class Weight(NamedTuple):
    error: type[WsserverError]
    lead: str
    way_out: str = ""
    # The param that is another name for accepting it. With none, it can never be accepted.
    flag: str | None = None


# A refusal is the error of its first code in this order. `advice` refuses nothing.
WEIGHTS: dict[FindingCode, Weight] = {
    "forbidden": Weight(Forbidden, "Forbidden"),
    "canary": Weight(
        Conflict, "Conflict", "First roll the canary back, or complete it by promoting its version"
    ),
    "invalid-path": Weight(
        InvalidArguments, "Invalid path", "No folder could hold that: rename it"
    ),
    "conflict": Weight(Conflict, "Conflict"),
    "damaged": Weight(InvalidPrompt, "This would serve a damaged version"),
    "undone": Weight(Conflict, "This would bring back what was undone", flag="overwrite"),
    "discards": Weight(
        Conflict,
        "This would discard other work",
        "Pull that label first, or merge the work by hand",
        "overwrite",
    ),
    "further-back": Weight(Conflict, "This would go further back", flag="overwrite"),
    "breaking": Weight(BreakingChange, "This would break callers", flag="allowBreaking"),
    "untested": Weight(
        Untested,
        "This would ship what is untested",
        "It needs a pass of its cases: run 'wsserver test' on a label that has it, such as staging",
        "skipTests",
    ),
}
# Ends a finding for which a pull is no way out, since a pull deletes no file.
KEEP_REMOVED = "; to keep it removed, delete its file"
ACCEPTABLE = [code for code, weight in WEIGHTS.items() if weight.flag]


def accepted_by(flags: Mapping[str, object]) -> list[FindingCode]:
    return [code for code, weight in WEIGHTS.items() if weight.flag and flags.get(weight.flag)]


def finding(code: FindingCode, name: str, label: str, message: str) -> Finding:
    return {"code": code, "name": name, "label": label, "message": message}


def describe(found: Finding) -> str:
    return f"{found['name']}@{found['label']}: " * bool(found["name"]) + found["message"]


def codes_of(findings: Iterable[Finding]) -> list[FindingCode]:
    found = {each["code"] for each in findings}
    return [code for code in WEIGHTS if code in found]


def way_out(refused: Sequence[Finding]) -> str:
    codes = codes_of(refused)
    unadvised = codes_of(each for each in refused if not each["message"].endswith(KEEP_REMOVED))
    steps = ["Nothing was changed", *filter(None, (WEIGHTS[code].way_out for code in unadvised))]
    if all(code in ACCEPTABLE for code in codes):
        steps.append(f"To go ahead, pass {' '.join(f'--accept {code}' for code in codes)}")
    return ". ".join(steps)


def refusal(refused: Sequence[Finding], data: Json) -> WsserverError:
    codes = codes_of(refused)
    sentences = [
        f"{WEIGHTS[code].lead}: {summary([describe(f) for f in refused if f['code'] == code])}"
        for code in codes
    ]
    return WEIGHTS[codes[0]].error(". ".join([*sentences, way_out(refused)]), data=data)
