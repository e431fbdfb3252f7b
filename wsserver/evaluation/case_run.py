"""Runs one case once: renders the prompt, gets an answer, and judges it."""

import asyncio
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from difflib import get_close_matches
from itertools import islice
from typing import NamedTuple

from wsserver import results
from wsserver.errors import InvalidArguments, LimitExceeded, ModelError, WsserverError
from wsserver.evaluation.answers import NoAnswer, Reply, ToolCall, Turn
from wsserver.evaluation.assertions import Judge
from wsserver.evaluation.caller import Caller
from wsserver.evaluation.judging import FINISH_REASONS, Finding, Judged, Undecided
from wsserver.evaluation.matcher import Matcher
from wsserver.evaluation.tool_checks import tools_in, why_never_called
from wsserver.limits import Budget, Limits, describe_limit
from wsserver.prompt.cases.javascript import is_same
from wsserver.prompt.cases.model import RUBRIC, Assertion, Case
from wsserver.prompt.model import FilePrompt, Result
from wsserver.prompt.problems import Problem
from wsserver.prompt.requests.merging import merged
from wsserver.results import CaseStatus, Outcome
from wsserver.tasks import in_reader_thread

MAX_CALLS_SHOWN = 20
MAX_REASONS = 10
MAX_TURNS = 8
_PAST_THE_CONTEXT = re.compile(
    r"HTTP 4\d\d.*(?:context[ _](?:length|window|size)|prompt is too long)"
)


class _Note(NamedTuple):
    status: CaseStatus
    reason: str
    is_by_prompt: bool = False


async def run_case(
    prompt: FilePrompt,
    case: Case,
    outcome: Outcome,
    caller: Caller,
    matcher: Matcher,
    limits: Limits,
    room: int,
) -> None:
    """Fills in the outcome, which starts as a pass. It shows `room` characters of the answer."""
    rendered, faults = await in_reader_thread(render_case, prompt, case, limits)
    notes = [_Note("error", fault, is_by_prompt=True) for fault in faults]
    if rendered and not faults:
        try:
            answer = await _answer(rendered, case, outcome, caller, limits, room)
        except Undecided as reason:
            notes = [_Note("error", str(reason), is_by_prompt=True)]
        except WsserverError as error:
            note = _Note("error", error.message, _is_caused_by_prompt(error))
            notes = [*_forbidden_calls(case, outcome), note]
        else:
            notes = await _notes_on(case, Judge(answer, case.arguments, caller, matcher, limits))
            notes = notes or [*_unexpected_stops(case, answer)]
            notes = notes or await _unlike_output(rendered, answer, str(caller.model), matcher)
    outcome["status"] = worst_of(note.status for note in notes)
    outcome["reasons"] = [note.reason for note in notes[:MAX_REASONS]]
    if outcome["status"] == "error" and any(note.is_by_prompt for note in notes):
        outcome["byPrompt"] = True


def _is_caused_by_prompt(error: WsserverError) -> bool:
    is_ours = isinstance(error, NoAnswer | LimitExceeded | InvalidArguments)
    return is_ours or bool(_PAST_THE_CONTEXT.search(error.message))


async def _unlike_output(
    prompt: Result, answer: Judged, model: str, matcher: Matcher
) -> list[_Note]:
    """An app could not read such an answer, whatever assertions it meets."""
    schema = merged(prompt.settings, model.partition(":")[0]).get("output")
    if schema and answer.stop == "end":
        # The provider took the schema, so one that Python cannot read is no fault of the prompt.
        with suppress(Undecided):
            if why := await matcher.ask("output", schema, answer.text):
                why = f"the answer does not fit the prompt's 'output': {why}"
                return [_Note("error", why, is_by_prompt=True)]
    return []


def _unexpected_stops(case: Case, answer: Judged) -> Iterator[_Note]:
    """A case that gives results or forbids a call is about a whole run, and not its start."""
    forbids = any(each.type == "tool-call" and each.is_negated for each in case.assertions)
    expected = {*case.tool_results}
    for each in (each for each in case.assertions if not each.is_negated):
        if each.type in ("tool-call", "tool-call-f1"):
            expected.update([each.value["name"]] if each.type == "tool-call" else each.value)
    for call in answer.open_calls if case.tool_results or forbids else ():
        if call.name not in expected:
            why = f"the run stopped at a call to '{call.name[:100]}'; add it to 'tool_results'"
            yield _Note("error", why, is_by_prompt=True)


def _forbidden_calls(case: Case, outcome: Outcome) -> Iterator[_Note]:
    """Those that were made before a later turn broke off."""
    for each in case.assertions if case.threshold is None else ():
        if each.type == "tool-call" and each.is_negated and each.weight:
            made = (
                c["args"] for c in outcome.get("toolCalls", ()) if c["name"] == each.value["name"]
            )
            if any(is_same(each.value.get("args") or {}, args, in_part=True) for args in made):
                yield _Note("failed", f"expected {each}")


def is_failure(outcome: Outcome) -> bool:
    return outcome["status"] == "failed" or outcome.get("byPrompt", False)


def is_conclusive(outcome: Outcome) -> bool:
    """A provider's or a judge's error says nothing about the prompt."""
    return outcome["status"] == "passed" or is_failure(outcome)


async def _answer(
    prompt: Result, case: Case, outcome: Outcome, caller: Caller, limits: Limits, room: int
) -> Judged:
    """Each turn goes into the outcome at once, as it is paid for even if the next one fails."""
    if case.is_echo:
        outcome["answer"] = _shown(prompt.text, room)
        return Judged(prompt.text)
    turns: list[Turn] = []
    while len(turns) < MAX_TURNS:
        reply = await caller.answer(prompt, turns)
        replies = [*(turn.reply for turn in turns), reply]
        _record(replies, outcome, room)
        _check_whole(reply, case, str(caller.model), limits)
        names = [call.name for call in reply.tool_calls]
        if reply.stop != "tool_calls" or not case.tool_results.keys() >= set(names):
            calls = tuple(call for each in replies for call in each.tool_calls)
            seconds, cost = outcome["seconds"], outcome.get("cost")
            tools = tools_in(prompt.settings, caller.model)
            said = "".join(f"{turn.reply.text}\n" for turn in turns if turn.reply.text)
            return Judged(
                reply.text, reply.stop, reply.tool_calls, calls, seconds, cost, tools, said
            )
        turns.append(Turn(reply, [case.tool_results[name] for name in names]))
    raise Undecided(f"{caller.model} was still calling tools after {MAX_TURNS} turns")


def _record(replies: Sequence[Reply], outcome: Outcome, room: int) -> None:
    last = replies[-1]
    outcome["answer"], outcome["stop"] = _shown(last.text, room), last.stop
    outcome["seconds"] = round(sum(each.seconds for each in replies), 3)
    if calls := [call for each in replies for call in each.tool_calls][:MAX_CALLS_SHOWN]:
        outcome["toolCalls"] = [_shown_call(call, room // len(calls)) for call in calls]
    if None in (each.input_tokens for each in replies):
        outcome.pop("inputTokens", None)
    else:
        outcome["inputTokens"] = sum(each.input_tokens or 0 for each in replies)
    if None in (each.output_tokens for each in replies):
        outcome.pop("outputTokens", None)
    else:
        outcome["outputTokens"] = sum(each.output_tokens or 0 for each in replies)
    if None in (each.cost for each in replies):
        outcome.pop("cost", None)
    else:
        outcome["cost"] = sum(each.cost or 0 for each in replies)


def _shown(text: str, length: int) -> str:
    return text[:length] + "..." * (len(text) > length)


def _shown_call(call: ToolCall, length: int) -> results.ToolCall:
    return ToolCall(call.id[:100], call.name[:100], _shown(call.arguments, length)).as_json()


def _check_whole(reply: Reply, case: Case, model: str, limits: Limits) -> None:
    """Anything less would satisfy most negated assertions."""
    if reply.is_redacted:
        raise Undecided(f"{model} quoted a provider's key, which is hidden and so cannot be judged")
    if not reply.is_stop_said and any(each.type == "finish-reason" for each in case.assertions):
        raise ModelError(f"{model} gave no finish reason to judge")
    if reply.is_cut_by_limit:
        raise Undecided(f"The answer was cut short: {describe_limit(limits, 'max_answer_tokens')}")
    if case.assertions and all(
        each.type == "finish-reason" and each.value.lower() in FINISH_REASONS
        for each in case.assertions
    ):
        return
    if reply.stop == "length":
        raise Undecided(
            f"The answer was cut short, by the prompt's max_tokens or the context of {model}"
        )
    if reply.stop not in ("end", "tool_calls"):
        raise Undecided(f"{model} stopped with '{reply.stop}', after {reply.text[:200]!r}")
    if not (reply.text.strip() or reply.tool_calls):
        raise Undecided(f"{model} gave an empty answer")


async def _notes_on(case: Case, judge: Judge) -> list[_Note]:
    """Why the case did not pass. With a threshold, only the mean score can fail it."""
    failures, errors, total = [], [], 0.0
    for assertion in case.assertions:
        try:
            finding = await judge.finding(assertion)
            if case.threshold is not None:
                total += _score_of(assertion, finding) * assertion.weight
        except (Undecided, WsserverError) as error:
            reason = error.message if isinstance(error, WsserverError) else error
            is_by_prompt = assertion.type not in (RUBRIC, "cost")
            errors.append(_Note("error", f"{assertion}: {reason}", is_by_prompt))
        else:
            if finding.holds == assertion.is_negated and assertion.weight:
                failures.append(
                    f"expected {assertion}" + f": {finding.detail}" * bool(finding.detail)
                )
        await asyncio.sleep(0)
    if case.threshold is not None and case.assertions:
        weights = 0.0
        # Not `sum`, which rounds more exactly than promptfoo does.
        for assertion in case.assertions:
            weights += assertion.weight
        score = total / weights if weights else 0
        below = f"the score is {score:.3g}, below the threshold of {case.threshold:g}"
        failures = [] if errors or score >= case.threshold else [below, *failures]
    return [*(_Note("failed", each) for each in failures), *errors]


def _score_of(assertion: Assertion, finding: Finding) -> float:
    if finding.score is None:
        return finding.holds != assertion.is_negated
    if not 0 <= finding.score <= 1:
        raise Undecided(f"the judge's score, {finding.score:g}, is not from 0 to 1")
    # promptfoo leaves the score of `not-tool-call-f1` as it is.
    is_inverted = assertion.is_negated and assertion.type == RUBRIC
    return 1 - finding.score if is_inverted else finding.score


def worst_of(statuses: Iterable[CaseStatus]) -> CaseStatus:
    found = set(statuses)
    return "failed" if "failed" in found else "error" if "error" in found else "passed"


def render_case(prompt: FilePrompt, case: Case, limits: Limits) -> tuple[Result | None, list[str]]:
    """The prompt with the case's arguments, and why the case cannot be run, if it cannot."""
    if case.problem:
        return None, [case.problem.message]
    faults = [*islice(_misspelt(prompt, case), MAX_REASONS)]
    try:
        result = prompt.render(case.arguments, Budget(limits))
    except (InvalidArguments, LimitExceeded) as error:
        return None, [error.message, *faults]
    faults += [f"the prompt prints {path}, which the case lacks" for path in result.missing]
    if case.tool_results and (tools := tools_in(result.settings)):
        unknown = (why_never_called({"name": name}, tools) for name in case.tool_results)
        faults += islice(filter(None, unknown), MAX_REASONS)
    return result, faults


def _misspelt(prompt: FilePrompt, case: Case) -> Iterator[str]:
    """A var that nothing reads is a note, unless it was surely meant to be read."""
    known = {argument.name for argument in prompt.arguments}
    lacking = sorted(known - case.arguments.keys())
    spare = (name for name in case.arguments if name not in known and name not in case.used)
    for name in islice(spare, 100):
        if not case.assertions and name.lower().startswith(("expect", "assert")):
            yield (
                f"nothing reads '{name[:100]}', so nothing is checked; assertions go under "
                f"'assert', or in a CSV file's column '__expected'"
            )
        for meant in get_close_matches(name[:100].lower(), lacking, n=1, cutoff=0.75):
            yield f"the prompt has no argument '{name[:100]}'; did you mean '{meant}'?"


def never_called(assertions: Iterable[Assertion], prompt: Result) -> list[str]:
    """For each that is about a tool or an argument which the prompt does not have: which."""
    calls = [each.value for each in assertions if each.type == "tool-call"]
    return [*filter(None, (why_never_called(call, tools_in(prompt.settings)) for call in calls))]


def problems_of_cases(prompt: FilePrompt, limits: Limits) -> Iterator[Problem]:
    """What can be found with no model."""
    for case in prompt.suite.cases if prompt.suite else ():
        result, faults = render_case(prompt, case, limits)
        faults += never_called(case.assertions, result) if result else ()
        faults += [
            f"{each} names none of the finish reasons: {', '.join(FINISH_REASONS)}"
            for each in case.assertions
            if each.type == "finish-reason" and each.value.lower() not in FINISH_REASONS
        ]
        for fault in faults:
            yield case.problem or case.location.error(f"in this case, {fault}").problem
