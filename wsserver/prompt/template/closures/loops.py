"""Runs `for`, `break` and `continue`."""

from collections import deque
from collections.abc import Iterator
from itertools import islice
from typing import Any

from wsserver.prompt.arguments import ABSENT
from wsserver.prompt.problems import Location
from wsserver.prompt.template.closures.assignments import assigner
from wsserver.prompt.template.closures.builder import Builder, Builders
from wsserver.prompt.template.operators import pay_for_comparison
from wsserver.prompt.template.rendering import FullRendering, Rendering, Step, new_scope
from wsserver.prompt.template.runtime import Function, is_absent, items_of, type_mismatch
from wsserver.prompt.template.tree import Node


class _Break(Exception):
    pass


class _Continue(Exception):
    pass


def _jump(node: Node, build: Builder) -> Step:
    jump = _Break if node["is"] == "break" else _Continue

    def leave(rendering: Rendering) -> None:
        raise jump

    return leave


def _for(node: Node, build: Builder) -> Step:
    location, collection = build.location(node), build.one(node["items"])
    assign, test = assigner(node["target"], build), build.optional(node["test"])
    body, otherwise = build.each(node["body"]), build.each(node["otherwise"])
    steps_per_turn, steps_otherwise = node["stepsPerTurn"], node["stepsOtherwise"]
    uses_loop, sets_variables = node["usesLoop"], node["setsVariables"]
    variable, is_recursive = node["target"].get("name", ""), node["recursive"]
    counts_every_turn = not build.dialect.else_ignores_unfinished_turns

    def repeat(rendering: Any) -> None:
        items = collection(rendering)
        if rendering.is_full:
            repeat_fully(rendering, items, rendering.values, 0)
            return
        if not isinstance(items, (list, dict)) and items is not ABSENT and items is not None:
            raise type_mismatch(location, "'for' takes a list or an object")
        if not items:
            for step in otherwise:
                step(rendering)
            return
        rendering.budget.spend_steps(len(items) * steps_per_turn)
        values = rendering.values
        shadowed = values.get(variable), values.get("loop")
        for index, item in enumerate(items):
            values[variable] = item
            if uses_loop:
                values["loop"] = _loop(index, len(items))
            for step in body:
                step(rendering)
        values[variable], values["loop"] = shadowed

    def repeat_fully(
        rendering: FullRendering, given: Any, outer: dict[str, Any], depth: int
    ) -> None:
        items, scope = _items_to_loop_over(rendering, given, location), new_scope(rendering, outer)
        paid = _paid_for(rendering, items, steps_per_turn + uses_loop)
        if test:
            # Apart, since a turn may look ahead.
            tested = new_scope(rendering, outer)
            turns = _Turns(item for item in paid if passes(rendering, tested, item))
        else:
            turns = _Turns(paid, items)
        shared = _shared_by_turns(rendering, depth) if uses_loop else {}
        if is_recursive:
            shared["recurse"] = recursion(rendering, outer, depth + 1)
        has_run = False
        for item in turns:
            has_run |= counts_every_turn
            # What one turn sets, the next does not see.
            values = new_scope(rendering, scope) if sets_variables else scope
            assign(rendering, values, item)
            if uses_loop:
                values["loop"] = _FullLoop(turns, shared)
            try:
                rendering.run(body, values)
            except _Continue:
                continue
            except _Break:
                break
            has_run = True
        if not has_run:
            rendering.budget.spend_steps(steps_otherwise)
            rendering.run(otherwise, new_scope(rendering, outer))

    def passes(rendering: FullRendering, scope: dict[str, Any], item: Any) -> bool:
        assert test
        assign(rendering, scope, item)
        outer, rendering.values = rendering.values, scope
        try:
            return bool(test(rendering))
        finally:
            rendering.values = outer

    def recursion(rendering: FullRendering, outer: dict[str, Any], depth: int) -> Function:
        def call(args: list[Any], kwargs: dict[str, Any]) -> str:
            [items] = args
            return rendering.capture([lambda each: repeat_fully(each, items, outer, depth)], outer)

        return Function("loop", call)

    return repeat


def _items_to_loop_over(rendering: FullRendering, given: Any, location: Location) -> list[Any]:
    dialect = rendering.dialect
    if dialect.decodes_json_text:
        given = rendering.as_data(given)
    if dialect.loops_over_null and (given is None or is_absent(given)):
        return []
    try:
        if isinstance(given, str) and not dialect.loops_over_text:
            raise TypeError
        # Not a copy of a list, since the loop may add to it.
        return given if type(given) is list else items_of(rendering.budget, given)
    except TypeError:
        raise type_mismatch(location, "'for' takes a list or an object") from None


def _paid_for(rendering: FullRendering, items: list[Any], steps_each: int) -> Iterator[Any]:
    count = len(items)
    rendering.budget.spend_steps(count * steps_each)
    for index, item in enumerate(items):
        if index >= count:
            rendering.budget.spend_steps(steps_each)
        yield item


def _loop(index: int, length: int) -> dict[str, Any]:
    return {
        "index": index + 1,
        "index0": index,
        "revindex": length - index,
        "revindex0": length - index - 1,
        "first": index == 0,
        "last": index == length - 1,
        "length": length,
    }


class _Turns:
    """As in Jinja, an item is tested only when it is needed, and so after the turns before it."""

    def __init__(self, coming: Iterator[Any], unfiltered: list[Any] | None = None) -> None:
        self.index = -1
        # The item of the turn before, and of this one.
        self.latest: deque[Any] = deque(maxlen=2)
        self._coming = coming
        self._unfiltered = unfiltered
        self._ahead: deque[Any] = deque()

    def __iter__(self) -> Iterator[Any]:
        while ahead := self.peek():
            self.index += 1
            self.latest.append(ahead.popleft())
            yield self.latest[-1]

    def peek(self) -> deque[Any]:
        """It starts with the next item, if there is one."""
        if not self._ahead:
            self._ahead.extend(islice(self._coming, 1))
        return self._ahead

    def length(self) -> int:
        if self._unfiltered is not None:
            return len(self._unfiltered)
        self._ahead.extend(self._coming)
        return self.index + 1 + len(self._ahead)


class _FullLoop(dict[str, Any]):
    """The keys that look ahead are worked out when they are read."""

    __slots__ = ("_turns",)

    def __init__(self, turns: _Turns, shared: dict[str, Any]) -> None:
        index, self._turns = turns.index, turns
        cycle = Function("cycle", lambda values, _: values[index % len(values)])
        super().__init__(shared, index=index + 1, index0=index, first=index == 0, cycle=cycle)
        if index:
            self["previtem"] = turns.latest[0]

    def __missing__(self, key: str) -> Any:
        if key == "last":
            return not self._turns.peek()
        if key == "nextitem" and (ahead := self._turns.peek()):
            return ahead[0]
        if key in ("length", "revindex", "revindex0"):
            return _loop(self["index0"], self._turns.length())[key]
        raise KeyError(key)


def _shared_by_turns(rendering: FullRendering, depth: int) -> dict[str, Any]:
    last: list[Any] | None = None

    def changed(values: list[Any], kwargs: dict[str, Any]) -> bool:
        nonlocal last
        pay_for_comparison(rendering.budget, values, values, is_search=False)
        before, last = last, values
        return before != values

    return {"depth": depth + 1, "depth0": depth, "changed": Function("changed", changed)}


BUILDERS: Builders = {"for": _for, "break": _jump, "continue": _jump}
