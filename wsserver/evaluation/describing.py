"""A prompt's cases with what they give and check, for people to read and to reuse."""

from typing import cast

import orjson

from wsserver.evaluation.runner import listed
from wsserver.prompt.cases.model import Assertion, Case, Suite
from wsserver.prompt.packing import without_none
from wsserver.results import DescribedCase, Json

# Many cases can take their inputs from one large file.
MAX_DESCRIBED_BYTES = 2 * 1024 * 1024


def described(suite: Suite) -> list[DescribedCase]:
    """If the cases do not all fit, the largest are only listed."""
    details = [*map(_details_of, suite.cases)]
    sizes = [len(orjson.dumps(each)) for each in details]
    room = MAX_DESCRIBED_BYTES
    for at in sorted(range(len(sizes)), key=sizes.__getitem__):
        room -= sizes[at]
        if room < 0:
            details[at] = {}
    pairs = zip(suite.cases, details, strict=True)
    return [cast(DescribedCase, {**listed(case), **each}) for case, each in pairs]


def _details_of(case: Case) -> Json:
    return without_none(
        arguments={name: _exact(value) for name, value in case.arguments.items()},
        assertions=[*map(_as_written, case.assertions)],
        toolResults=dict(case.tool_results) or None,
        echo=case.is_echo or None,
    )


def _exact(value: object) -> object:
    """JavaScript would round a long whole number, so data that has one goes as JSON text."""
    try:
        orjson.dumps(value, option=orjson.OPT_STRICT_INTEGER)
    except orjson.JSONEncodeError:
        return orjson.dumps(value).decode()
    return value


def _as_written(assertion: Assertion) -> Json:
    return without_none(type="not-" * assertion.is_negated + assertion.type, value=assertion.value)
