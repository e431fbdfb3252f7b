"""Runs one case once: renders the prompt, gets an answer, and judges it."""

import asyncio
from collections.abc import Iterable, Iterator
from itertools import islice

from wsserver.errors import InvalidArguments, LimitExceeded, ModelError, WsserverError
from wsserver.evaluation.answers import Reply
from wsserver.evaluation.assertions import Judge
from wsserver.evaluation.caller import Caller
from wsserver.evaluation.matcher import Matcher, Undecided
from wsserver.limits import Budget, Limits, describe_limit
from wsserver.prompt.cases.model import Case
from wsserver.prompt.model import FilePrompt, Result
from wsserver.prompt.problems import Problem, did_you_mean
from wsserver.results import CaseStatus, Outcome
from wsserver.tasks import in_reader_thread

MAX_ANSWER_SHOWN = 4000
MAX_REASONS = 10
# After any other, such as a refusal or a filter's, the text is not the model's answer.
_STOPS_OF_ANSWERS = ("end", "length", "tool_calls", "tool_use")


async def run_case(
    prompt: FilePrompt,
    case: Case,
    outcome: Outcome,
    caller: Caller,
    matcher: Matcher,
    limits: Limits,
) -> None:
    """Fills in the outcome, which starts as a pass."""

    def note(status: CaseStatus, reason: str) -> None:
        outcome["status"] = worst_of([outcome["status"], status])
        outcome["reasons"] = [*outcome["reasons"], reason][:MAX_REASONS]

    async def grade(grading: Result) -> str:
        return _whole(await caller.grade(grading), "The judge", limits).text

    rendered, faults = await in_reader_thread(render_case, prompt, case, limits)
    for fault in faults:
        note("failed", fault)
    if rendered is None or faults:
        return
    text, seconds = rendered.text, 0.0
    if not case.is_echo:
        try:
            reply = _whole(await caller.answer(rendered), str(caller.model), limits)
        except WsserverError as error:
            note("error", error.message)
            return
        text, seconds = reply.text, reply.seconds
        outcome["seconds"] = seconds
        if reply.input_tokens is not None and reply.output_tokens is not None:
            outcome["inputTokens"], outcome["outputTokens"] = (
                reply.input_tokens,
                reply.output_tokens,
            )
        if reply.cost is not None:
            outcome["cost"] = reply.cost
    outcome["answer"] = text[:MAX_ANSWER_SHOWN] + "..." * (len(text) > MAX_ANSWER_SHOWN)
    for assertion in case.assertions:
        try:
            if failure := await Judge(matcher, grade).failure(assertion, text, seconds):
                note("failed", failure)
        except Undecided as reason:
            note("error", f"{assertion}: {reason}")
        except WsserverError as error:
            note("error", f"{assertion}: {error.message}")
        await asyncio.sleep(0)


def _whole(reply: Reply, model: str, limits: Limits) -> Reply:
    """Anything less would satisfy most negated assertions."""
    if reply.is_cut_by_limit:
        raise LimitExceeded(
            f"The answer was cut short: {describe_limit(limits, 'max_answer_tokens')}"
        )
    if reply.stop not in _STOPS_OF_ANSWERS:
        raise ModelError(f"{model} stopped with '{reply.stop}', after {reply.text[:200]!r}")
    if not reply.text.strip():
        raise ModelError(f"{model} gave an empty answer")
    return reply


def worst_of(statuses: Iterable[CaseStatus]) -> CaseStatus:
    found = set(statuses)
    return "failed" if "failed" in found else "error" if "error" in found else "passed"


def render_case(prompt: FilePrompt, case: Case, limits: Limits) -> tuple[Result | None, list[str]]:
    """The prompt with the case's arguments, and what fails the case before any model is asked."""
    if case.problem:
        return None, [case.problem.message]
    known = [argument.name for argument in prompt.arguments]

    def unknown(names: Iterable[str]) -> list[str]:
        return [
            f"the prompt has no argument '{name[:100]}'{did_you_mean(name.lower(), known)}"
            for name in islice(names, MAX_REASONS)
        ]

    try:
        result = prompt.render(case.arguments, Budget(limits))
    except (InvalidArguments, LimitExceeded) as error:
        # A misspelt name is the usual cause of a missing one.
        return None, [error.message, *unknown(name for name in case.arguments if name not in known)]
    faults = unknown(result.ignored)
    faults += [f"the prompt prints {path}, which the case lacks" for path in result.missing]
    return result, faults


def problems_of_cases(prompt: FilePrompt, limits: Limits) -> Iterator[Problem]:
    """What can be found with no model."""
    for case in prompt.suite.cases if prompt.suite else ():
        for fault in render_case(prompt, case, limits)[1]:
            yield case.problem or case.location.error(f"in this case, {fault}").problem
