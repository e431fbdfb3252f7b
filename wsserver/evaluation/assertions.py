"""Judges one answer by one assertion."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from wsserver.evaluation import rubrics, tool_checks
from wsserver.evaluation.caller import Caller
from wsserver.evaluation.judging import FINISH_REASONS, Finding, Judged, Undecided
from wsserver.evaluation.matcher import Matcher
from wsserver.limits import Budget, Limits
from wsserver.prompt.cases import conditions
from wsserver.prompt.cases.javascript import NOT_JSON, has_a_key_twice, is_same, parsed
from wsserver.prompt.cases.model import LIST_TYPES, RUBRIC, TEXT_TYPES, Assertion
from wsserver.tasks import in_reader_thread

_SEARCHING = ("contains", "icontains", *LIST_TYPES)
# Of text to search, times the texts to look for. More would hold up the event loop.
_QUICK_SEARCH = 200_000
# promptfoo's words, where ours differ.
_PROMPTFOOS_WORDS = {"end": "stop", "refusal": "content_filter"}


@dataclass(frozen=True, slots=True)
class Judge:
    answer: Judged
    variables: Mapping[str, Any]
    caller: Caller
    matcher: Matcher
    limits: Limits

    async def finding(self, assertion: Assertion) -> Finding:
        """Raises Undecided, or WsserverError."""
        found = await self._finding(assertion)
        # A rubric may be about the thought.
        is_checked = assertion.type in TEXT_TYPES and assertion.type != RUBRIC
        if is_checked and found.holds != assertion.is_negated:
            tag = self.answer.thought_tag
            if tag and tag not in str(assertion.value):
                rest = self.answer.without_thoughts
                without = await replace(self, answer=rest)._finding(assertion)
                if without.holds != found.holds or not (rest.text or rest.open_calls):
                    raise Undecided(f"it holds only with <{tag}>, which is not the answer")
        return found

    async def _finding(self, assertion: Assertion) -> Finding:
        kind, answer = assertion.type, self.answer
        # What must not be said is not to be said in any turn.
        earlier = answer.earlier_text if assertion.is_negated else ""
        if kind in _SEARCHING:
            text = earlier + answer.text
            size = len(text) * (len(assertion.value) if kind in LIST_TYPES else 1)
            if size < _QUICK_SEARCH:
                found = _searched(assertion, text)
            else:
                found = await in_reader_thread(_searched, assertion, text)
            if found.holds and text != answer.text and not _searched(assertion, answer.text).holds:
                found = Finding(True, f"an earlier turn said {answer.earlier_text[:200]!r}")
            # What the text beside a call has, the answer has. What it lacks, the call may have.
            if found.holds or not answer.open_calls:
                return found
        looks_back = earlier and kind in ("regex", "contains-json")
        if looks_back and await self.matcher.ask(kind, assertion.value, earlier) is None:
            return Finding(True, "it matches an earlier turn")
        if kind in TEXT_TYPES and answer.open_calls:
            raise Undecided(
                f"the answer is a call to the tool '{answer.open_calls[0].name[:100]}'; check it "
                f"with 'tool-call', or give the tool's result in 'tool_results'"
            )
        try:
            return await self._find(assertion)
        except RecursionError:
            raise Undecided("the JSON is nested too deeply") from None

    async def _find(self, assertion: Assertion) -> Finding:
        answer, text, value = self.answer, self.answer.text, assertion.value
        match assertion.type:
            case "equals" if isinstance(value, str):
                return Finding(text == value)
            case "equals":
                return Finding(await in_reader_thread(lambda: is_same(value, parsed(text))))
            case "starts-with":
                return Finding(text.startswith(value))
            case "is-json" if value is None:
                return Finding(await in_reader_thread(parsed, text) is not NOT_JSON)
            case "regex" | "is-json" | "contains-json":
                mismatch = await self.matcher.ask(assertion.type, value, text)
                return Finding(mismatch is None, mismatch or "")
            case "expression":
                return Finding(await in_reader_thread(self._holds, value))
            case "llm-rubric":
                return await rubrics.graded(
                    assertion, _whole_run(answer), self.caller, self.matcher
                )
            case "tool-call":
                return await in_reader_thread(tool_checks.called, assertion, answer)
            case "tool-call-f1":
                return tool_checks.f1_of(assertion, answer)
            case "is-valid-openai-tools-call":
                return await tool_checks.are_valid(assertion, answer, self.matcher)
            case "finish-reason":
                reason = _PROMPTFOOS_WORDS.get(answer.stop or "", answer.stop or "")
                if assertion.is_negated and value.lower() not in (*FINISH_REASONS, reason.lower()):
                    raise Undecided(f"the finish reasons are {', '.join(FINISH_REASONS)}")
                if assertion.is_negated and value.lower() == "tool_calls":
                    tool_checks.check_none_is_text(answer.tools or (), answer)
                return Finding(value.lower() == reason.lower(), f"it is '{reason}'")
            case "latency":
                took = round(answer.seconds * 1000)
                return Finding(took <= value, f"it took {took:,} ms")
            case "cost" if answer.cost is None:
                raise Undecided(f"the cost of an answer by {self.caller.model} is unknown")
            case "cost" if answer.cost is not None:
                return Finding(answer.cost <= value, f"it cost ${answer.cost:.3g}")
        raise Undecided("this type is unknown")

    def _holds(self, condition: str) -> bool:
        if has_a_key_twice(self.answer.text):
            raise Undecided("the answer is JSON that has a key twice")
        output = parsed(self.answer.text)
        output = self.answer.text if output is NOT_JSON else output
        return conditions.holds(
            condition, output, self.variables, Budget(self.limits), self.answer.earlier_text
        )


def _whole_run(answer: Judged) -> str:
    """A rubric such as "never refunds" is about the earlier turns too."""
    if not answer.calls:
        return answer.text
    calls = "".join(f"[It called {call.name} with {call.arguments}]\n" for call in answer.calls)
    said = answer.earlier_text.strip()
    return calls + (f"[Beside its calls, it said: {said}]\n" if said else "") + answer.text


def _searched(assertion: Assertion, text: str) -> Finding:
    wanted = assertion.value if assertion.type in LIST_TYPES else [assertion.value]
    fold = str.lower if assertion.type.startswith("i") else str
    text = fold(text)
    lacking = [each for each in wanted if fold(each) not in text]
    if assertion.type.endswith("-all"):
        return Finding(not lacking, f"it lacks {lacking[0][:100]!r}" if lacking else "")
    return Finding(len(lacking) < len(wanted))
