"""What a new version changes in the model call that an app makes with it."""

from collections import Counter
from collections.abc import Callable, Iterator
from itertools import islice
from typing import Any, NamedTuple

import orjson

from wsserver.prompt import front_matter
from wsserver.prompt.compiler import CompiledPrompt
from wsserver.prompt.files import reader_of
from wsserver.prompt.model import FilePrompt
from wsserver.prompt.packing import ANY_SIZE
from wsserver.prompt.problems import BrokenFile
from wsserver.prompt.reading import Reading
from wsserver.prompt.requests.schemas import as_checked
from wsserver.prompt.requests.trials import (
    has_no_first_provider,
    names_a_provider,
    refusal_by,
    targets_of,
    usable_providers,
)
from wsserver.prompt.settings.fields import PROVIDERS, view_of
from wsserver.prompt.settings.reader import read_config
from wsserver.prompt.settings.schema_changes import changes_between, is_same
from wsserver.prompt.settings.shared_files import SharedFiles
from wsserver.prompt.settings.written import quoted

MAX_REASONS = 20

Settings = dict[str, Any]


class CallChanges(NamedTuple):
    breaks: list[str]
    # What breaks nothing, but whoever ships it should know.
    notes: list[str]


def call_changes(before: FilePrompt, after: FilePrompt) -> CallChanges:
    """It parses the files of both, so call it in a thread."""
    if _inputs_of(before) == _inputs_of(after):
        return CallChanges([], [])
    if before.source.digest == after.source.digest and before.reading < after.reading:
        # The same file, pushed again. Any app that used its shared files has read them by itself.
        return CallChanges([], [])
    return changes_of_settings(settings_of(before), settings_of(after))


def changes_of_settings(old: Settings, new: Settings) -> CallChanges:
    if old and "problem" in new and "problem" not in old:
        return CallChanges([f"request() would raise: {new['problem']}"], [])
    return CallChanges(
        [*_in_each_view(_breaks, old, new), *_new_refusals(old, new)],
        [*_in_each_view(_notes, old, new), *_change_of_provider(old, new)],
    )


def _new_refusals(old: Settings, new: Settings) -> Iterator[str]:
    for targets in targets_of(old).values():
        refused = {
            f'request("{target}")': why
            for target in targets
            if (why := refusal_by(target, new)) and not refusal_by(target, old)
        }
        if refused:
            yield f"{' and '.join(refused)} would raise: {next(iter(refused.values()))}"
    if targets_of(old) and has_no_first_provider(new) and not has_no_first_provider(old):
        yield 'request("pydantic-ai") would raise: each provider has a model, and none comes first'


def _change_of_provider(old: Settings, new: Settings) -> Iterator[str]:
    before, after = targets_of(old), targets_of(new)
    if names_a_provider(old) and not names_a_provider(new):
        yield (
            'no model shows its provider, so request("pydantic-ai") raises unless the app passes '
            "one; start the name with 'openai:' or 'anthropic:'"
        )
    for provider in before:
        if after and provider not in after:
            yield (
                f"the provider changes from {' and '.join(before)} to {' and '.join(after)}, so "
                f"an app that calls {provider} must change too, unless it calls a gateway"
            )


def _inputs_of(prompt: FilePrompt) -> object:
    """All that its settings depend on. Most edits change none of it."""
    if b"config" not in prompt.source.data.lower():
        return None
    text = prompt.source.text()
    opening = front_matter.OPENING.match(text)
    closing = opening and front_matter.CLOSING.search(text, opening.end())
    front = text[: closing.start()] if closing else ""
    named = {
        path: file.digest
        for path, file in prompt.dependencies.items()
        if file.suffix != ".md" or path.rpartition("/")[2] in front
    }
    return front, prompt.reading, named


def settings_of(prompt: FilePrompt) -> Settings:
    """As its results have them. The template is not compiled."""
    if isinstance(prompt, CompiledPrompt):
        return dict(orjson.loads(prompt.settings or prompt.config or b"{}"))
    reading = Reading(prompt.reading)
    try:
        tree, _, _ = front_matter.split(prompt.source.text(), prompt.source.path, reading)
        front = front_matter.read(tree, reading)
    except BrokenFile:
        return {}
    files = SharedFiles(reader_of(prompt.dependencies), ANY_SIZE, reading)
    return read_config(front.config, front.config_node, files)[0]


def _in_each_view(
    find: Callable[[Settings, Settings], Iterator[str]], old: Settings, new: Settings
) -> list[str]:
    providers_by_reason: dict[str, dict[str, None]] = {}
    found: list[str] = []
    compared = None
    usable = usable_providers(old)
    if {*usable}.isdisjoint(usable_providers(new)):
        # The app has to move to the other provider.
        usable = [*PROVIDERS]
    # An app can pass a model of its own, and so already call a provider that gains a section.
    usable = [each for each in PROVIDERS if each in usable or each in new]
    for provider in usable:
        views = view_of(old, provider), view_of(new, provider)
        if not is_same(views, compared):
            compared, found = views, [*islice(find(*views), MAX_REASONS)]
        for reason in found:
            providers_by_reason.setdefault(reason, {})[provider] = None
    return [
        reason if len(providers) == len(usable) else f"for {', '.join(providers)}, {reason}"
        for reason, providers in providers_by_reason.items()
    ]


def _tools_in(view: Settings) -> dict[str, Settings]:
    tools = {}
    uses: Counter[str] = Counter()
    for tool in view.get("tools", ()):
        # Several built-in tools can have one type, and no name.
        uses[name := str(tool.get("name") or tool.get("type"))] += 1
        tools[name if uses[name] == 1 else f"{name} {uses[name]}"] = tool
    return tools


def _only_in(view: Settings, other: Settings) -> list[str]:
    others = _tools_in(other)
    return [name for name in _tools_in(view) if name not in others]


def _breaks(old: Settings, new: Settings) -> Iterator[str]:
    match _only_in(old, new), _only_in(new, old):
        case [removed], [added]:
            yield f"the tool {quoted(removed)} becomes {quoted(added)}, which the app may not have"
        case _, all_added:
            for added in all_added:
                yield f"the tool {quoted(added)} is new, and the app may not have it"
    known = _tools_in(old)
    for name, tool in _tools_in(new).items():
        if name in known:
            yield from _of_tool(f"the tool {quoted(name)}", known[name], tool)
    if "output" in old and "output" in new:
        for path, change in changes_between(old["output"], new["output"], is_exact=False):
            field = f" field '{path.removeprefix('.')[:200]}'" if path else ""
            yield f"the output{field} {change}"
    elif "output" in old:
        yield "the output schema is removed, so the answer may no longer be JSON"
    elif "output" in new:
        yield "there is now an output schema, so the answer becomes JSON"
    elif _asks_for_json(old) and not _asks_for_json(new):
        yield "the format json_object is removed, so the answer may no longer be JSON"
    elif _asks_for_json(new) and not _asks_for_json(old):
        yield "the format is now json_object, so the answer becomes JSON"


def _asks_for_json(view: Settings) -> bool:
    match view:
        case {"response_format": {"type": "json_object"}}:
            return True
        case {"text": {"format": {"type": "json_object"}}}:
            return True
    return False


def _of_tool(tool: str, old: Settings, new: Settings) -> Iterator[str]:
    if old.get("type") != new.get("type"):
        kinds = [quoted(each["type"]) if "type" in each else "a function" for each in (old, new)]
        yield f"{tool} changes from {kinds[0]} to {kinds[1]}"
    elif "type" in new:
        for key in old | new:
            if key != "description" and not is_same(old.get(key), new.get(key)):
                yield f"{tool} has another {quoted(key)}"
    else:
        before, after = as_checked(old["parameters"]), as_checked(new["parameters"])
        for path, change in changes_between(before, after, is_exact=True):
            part = f"the parameter '{path.removeprefix('.')[:200]}'" if path else "the schema"
            yield f"{part} of {tool} {change}"


def _notes(old: Settings, new: Settings) -> Iterator[str]:
    if old.get("model") != new.get("model"):
        names = [str(each.get("model", "none"))[:100] for each in (old, new)]
        yield f"the model changes from {names[0]} to {names[1]}"
    removed = _only_in(old, new)
    if not len(removed) == len(_only_in(new, old)) == 1:
        yield from (f"the tool {quoted(name)} is removed" for name in removed)
