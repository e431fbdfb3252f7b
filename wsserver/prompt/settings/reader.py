"""Reads a config into settings. Whatever is wrong with it, the prompt can still be served.

What is plainly a setting, and malformed, is an error. What an app may mean in its own way is at
most a warning.
"""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from wsserver.prompt.problems import BrokenFile, Location, Problem, did_you_mean
from wsserver.prompt.settings import fields, prompty
from wsserver.prompt.settings.fields import PROVIDERS, SETTINGS, view_of
from wsserver.prompt.settings.schemas import TYPES, looks_like_a_schema, read_schema
from wsserver.prompt.settings.shared_files import SharedFiles, names_a_file
from wsserver.prompt.settings.tools import read_choice, read_tool
from wsserver.prompt.settings.written import Written, near_miss, quoted
from wsserver.prompt.yaml_tree import Node

MAX_FINDINGS = 20

# The APIs' other names, and Prompty's.
_RENAMED = {
    **dict.fromkeys(("max_completion_tokens", "max_output_tokens"), "max_tokens"),
    **dict.fromkeys(("stop_sequences", "stopSequences"), "stop"),
    "functions": "tools",
    "function_call": "tool_choice",
    "maxOutputTokens": "max_tokens",
    "topP": "top_p",
    "topK": "top_k",
    "frequencyPenalty": "frequency_penalty",
    "presencePenalty": "presence_penalty",
    "allowMultipleToolCalls": "parallel_tool_calls",
}
# vLLM, llama.cpp and their like take these beside OpenAI's.
_OF_COMPATIBLE_SERVERS = (
    *("min_p", "typical_p", "repeat_penalty", "repetition_penalty", "min_tokens", "mirostat"),
    *("chat_template_kwargs", "enable_thinking", "guided_json", "guided_regex", "guided_choice"),
)
_HOLDING_MORE = ("additionalProperties", "extra_body")
_HOLDING_A_FORMAT = ("response_format", "text", "output_config")
_OUTPUTS_OF_PROMPTY = ("outputs", "outputSchema")
_MEANT_AS_OUTPUT = ("output_schema", "response_schema", "json_schema", "schema", "outputs")
_COMMON = ("model", "temperature", "top_p", "top_k", "stop", "seed", "tools", "output", "thinking")
# The other fields of one word are too close to an app's own keys.
_OFTEN_MISSPELT = (*_COMMON, *PROVIDERS, *sorted(key for key in SETTINGS if "_" in key))
_ONLY_NAMES = "'tools' has only names, so a model call gets none; write each as {name: ...}"
_OTHER_WORDS = ("mode", "modes", "modal", "models", *_OUTPUTS_OF_PROMPTY)


def read_config(
    config: dict[str, Any], node: Node | None = None, files: SharedFiles | None = None
) -> tuple[dict[str, Any], list[Problem]]:
    """The settings, and the findings. A Python prompt has no `node` and no `files`."""
    reader = _Reader(files)
    written = Written(config, node or Node(Location(""), ""))
    settings = reader.section(written, None)
    for section in (settings.get(provider, {}) for provider in PROVIDERS):
        # A section's way to ask for a format replaces the shared one.
        is_taken_away = "response_format" in config and "response_format" in section
        if "output" in settings and (is_taken_away or _asks_for_a_format(section)):
            section.setdefault("output", None)
    for key in (key for key in _OF_COMPATIBLE_SERVERS if config.get(key) is not None):
        settings.setdefault("openai", {}).setdefault(key, config[key])
    reader.check_choices(settings)
    if reader.problem:
        settings["problem"] = reader.problem
    elif not settings.keys().isdisjoint(PROVIDERS) or ("model" in settings and len(settings) > 1):
        # Imported late, since most prompts have no such settings.
        from wsserver.prompt.requests.trials import why_unsendable

        reader.findings += map(written.warning, why_unsendable(settings))
    if reader.only_names and _names_an_api_model(settings):
        reader.findings.append(reader.only_names.warning(_ONLY_NAMES))
    worst_first = sorted(dict.fromkeys(reader.findings), key=lambda each: each.severity)
    return settings, worst_first[:MAX_FINDINGS]


def _names_an_api_model(settings: dict[str, Any]) -> bool:
    """A host's own files have a title there, such as `Claude Sonnet 4`, or nothing."""
    is_an_id = re.fullmatch(r"[a-z0-9:/._-]+", settings.get("model", ""))
    return bool(is_an_id) or not settings.keys().isdisjoint(PROVIDERS)


class _Reader:
    def __init__(self, files: SharedFiles | None) -> None:
        self.findings: list[Problem] = []
        self.problem: str | None = None
        self.only_names: Written | None = None
        self._files = files
        # By the provider of their section.
        self._choices: dict[str | None, Written] = {}

    @contextmanager
    def _going_on(self) -> Iterator[None]:
        try:
            yield
        except BrokenFile as broken:
            self.findings.append(broken.problem)
            self.problem = self.problem or broken.problem.message

    def _leave_out(self, value: Written, why: str) -> None:
        self.findings.append(value.warning(f"{why}, so it is left out of a model call"))

    def section(self, section: Written, provider: str | None) -> dict[str, Any]:
        pairs = section.pairs()
        for key in _HOLDING_MORE:
            if (more := pairs.pop(key, None)) and isinstance(more.data, dict):
                pairs |= {k: value for k, value in more.pairs().items() if k not in pairs}
        read: dict[str, Any] = {}
        for written, value in pairs.items():
            key = _name_of(written, value.data)
            if not self._is_setting(key, value, provider):
                continue
            with self._going_on():
                for name, setting in self._settings_in(key, value, provider):
                    if name == "max_tokens" and read.get(name):
                        setting = min(read[name], setting or read[name])
                    elif setting is not None and read.get(name) not in (None, setting):
                        raise value.error(f"'{written}' gives '{name}' a second time")
                    if setting is not None or (provider and name not in read):
                        read[name] = setting
        if read.get("output") and (other := _asks_for_a_format(read)):
            with self._going_on():
                raise pairs[other].error(f"'{other}' gives 'output' a second time, with no schema")
        if provider == "openai" and "max_completion_tokens" in pairs and read.get("max_tokens"):
            # A deployment's name need not show that its model takes only this name.
            read["max_completion_tokens"] = read["max_tokens"]
        if provider is None and read.keys().isdisjoint(("output", "response_format")):
            for value in (pairs[key] for key in _OUTPUTS_OF_PROMPTY if key in pairs):
                if properties := prompty.properties_in(value.data):
                    with self._going_on():
                        schema = value.holding(prompty.object_of(properties, is_closed=True))
                        read["output"] = read_schema(schema, "'outputs'", self.findings)
        return read

    def _is_setting(self, key: str, value: Written, provider: str | None) -> bool:
        if key == "mcp_servers" or (provider and near_miss(key, ["mcp_servers"])):
            if value.data:
                with self._going_on():
                    raise value.unusable(f"{quoted(key)} {fields.NO_SERVERS}")
            return False
        if key in SETTINGS or (key in PROVIDERS and not provider):
            return True
        if key in ("system", "messages"):
            self._leave_out(value, f"'{key}' belongs in the prompt's text")
            return False
        if provider and (
            key.lower() in fields.OF_THE_CALLER | fields.OF_THE_CONNECTION
            or key in (*PROVIDERS, "problem", "output_options")
        ):
            self._leave_out(value, f"{quoted(key)} is for the app to set")
            return False
        if meant := _meant_by(key, value.data, provider):
            message = f"{quoted(key)} is no setting, and is not sent; did you mean '{meant}'?"
            self.findings.append(value.warning(message))
            return False
        return provider is not None

    def _settings_in(
        self, key: str, value: Written, provider: str | None
    ) -> Iterator[tuple[str, Any]]:
        data = value.data
        if data is None:
            yield key, None
        elif isinstance(data, str) and data.startswith("${"):
            self._leave_out(value, f"'{key}' is a reference, and none is resolved")
        elif key in PROVIDERS:
            if isinstance(data, dict):
                yield key, self.section(value, key)
            else:
                self._leave_out(value, f"'{key}' is not 'key: value' pairs")
        elif key == "model" and not isinstance(data, str):
            # Copilot takes a list of models.
            if not isinstance(data, list):
                self._leave_out(value, "'model' is not a name")
        elif key == "tools":
            if (tools := self._tools(value, provider)) is not None:
                yield key, tools or None
        elif key == "tool_choice":
            self._choices[provider] = value
            yield key, read_choice(value)
            if isinstance(data, dict) and data.get("disable_parallel_tool_use") is True:
                yield "parallel_tool_calls", False
        elif key == "output":
            if isinstance(data, dict) or names_a_file(data):
                yield key, self._output(value)
            else:
                self._leave_out(value, "'output' is no JSON Schema and no .json or .yaml file")
        elif key in _HOLDING_A_FORMAT and (format := _schema_format_in(key, value)):
            if "schema" not in format.data:
                raise format.error(f"the json_schema of '{key}' needs a 'schema'")
            yield "output", self._output(format.at("schema"))
            if options := _output_options(format):
                yield "output_options", options
            if key != "response_format" and len(data) > 1:
                yield key, {name: each for name, each in data.items() if name != "format"}
        else:
            yield key, _plain(key, value)

    def _content(self, value: Written) -> Written:
        if not names_a_file(value.data):
            return value
        if self._files is None:
            raise value.error(f"a Python prompt has no folder to read {quoted(value.data)} from")
        return self._files.content(value)

    def _output(self, value: Written) -> dict[str, Any]:
        schema = self._content(value)
        if looks_like_a_schema(schema.data):
            return read_schema(schema, "'output'", self.findings)
        fault = schema.unusable if schema is value else schema.error
        raise fault("'output' must be a JSON Schema, such as {type: object, properties: {...}}")

    def _tools(self, value: Written, provider: str | None) -> list[dict[str, Any]] | None:
        """None for the names of a host's own tools, as in Claude's and Copilot's files."""
        data = value.data
        if isinstance(data, dict) and not data.keys().isdisjoint(("name", "function")):
            raise value.error("'tools' must be a list; start each tool with '- '")
        if isinstance(data, dict) and any(isinstance(each, dict) for each in data.values()):
            raise value.unusable("'tools' must be a list, in which each tool has a 'name'")
        items = value.items() if isinstance(data, list) else [value]
        if isinstance(data, dict) or (items and all(_is_a_name(each.data) for each in items)):
            self.only_names = value
            return None
        tools: list[dict[str, Any]] = []
        names = set()
        for item in items:
            with self._going_on():
                held = self._content(item)
                is_several = held is not item and isinstance(held.data, list)
                for each in held.items() if is_several else [held]:
                    with self._going_on():
                        tool = read_tool(each, provider, self.findings)
                        if "name" in tool and str(tool["name"]) in names:
                            raise each.error(f"two tools are named {quoted(tool['name'])}")
                        names.add(str(tool.get("name", "")))
                        tools.append(tool)
        return tools

    def check_choices(self, settings: dict[str, Any]) -> None:
        if self.problem or not self._choices:
            return
        views = {provider: view_of(settings, provider) for provider in PROVIDERS}
        # A prompt that has tools for only one provider is not meant for the other.
        equipped = {provider: view for provider, view in views.items() if "tools" in view}
        for provider, view in (equipped or views).items():
            choice, written = view.get("tool_choice"), self._choices.get(provider)
            names = [str(tool.get("name", "")) for tool in view.get("tools", ())]
            with self._going_on():
                if choice == "required" and not names:
                    raise (written or self._choices[None]).unusable(
                        "'tool_choice' requires a tool, and there are no 'tools'"
                    )
                if (
                    isinstance(choice, dict)
                    and "type" not in choice
                    and choice["name"] not in names
                ):
                    raise (written or self._choices[None]).error(
                        f"'tool_choice' names {quoted(choice['name'])}, which is not among the "
                        f"tools{did_you_mean(choice['name'], names)}"
                    )


def _name_of(key: str, data: Any) -> str:
    match key, data:
        # Anthropic's older name. With any other value, it is an app's own key.
        case "output_format", {"type": "json_schema"}:
            return "response_format"
    return _RENAMED.get(key, key)


def _meant_by(key: str, data: Any, provider: str | None) -> str | None:
    if key in _OUTPUTS_OF_PROMPTY and prompty.properties_in(data):
        return None
    # llama.cpp's server has a field `json_schema`.
    if key in _MEANT_AS_OUTPUT and (provider, key) != ("openai", "json_schema"):
        is_schema = looks_like_a_schema(data) and data.get("type", "object") in TYPES
        return "output" if is_schema else None
    if key == "stops":
        return "stop"
    return None if key in _OTHER_WORDS else near_miss(key, _OFTEN_MISSPELT)


def _asks_for_a_format(read: dict[str, Any]) -> str | None:
    """The key that does, such as for plain JSON. One with a schema was read as `output`."""
    if read.get("response_format"):
        return "response_format"
    return "text" if isinstance(read.get("text"), dict) and "format" in read["text"] else None


def _is_a_name(data: Any) -> bool:
    return isinstance(data, str | bool) and not names_a_file(data)


def _schema_format_in(key: str, value: Written) -> Written | None:
    """Where an API's own way to ask for a schema should hold it."""
    match key, value.data:
        case "response_format", {"json_schema": dict()}:
            return value.at("json_schema")
        case "response_format", {"type": "json_schema"}:
            return value
        case _, {"format": {"type": "json_schema"}}:
            return value.at("format")
    return None


def _output_options(format: Written) -> dict[str, Any]:
    """What OpenAI takes beside a schema."""
    options = {}
    for key, kind in (("name", str), ("description", str), ("strict", bool)):
        if (given := format.data.get(key)) is not None:
            if not isinstance(given, kind):
                wanted = "text" if kind is str else "true or false"
                raise format.at(key).error(f"'{key}' of a json_schema must be {wanted}")
            options[key] = given
    return options


def _plain(key: str, value: Written) -> Any:
    data = value.data
    is_number = type(data) in (int, float)
    match key:
        case "max_tokens":
            if not (is_number and data >= 1 and data % 1 == 0):
                raise value.error("'max_tokens' must be a whole number above 0, with no quotes")
            return int(data) if data < 2**53 else data
        case "temperature" if not (is_number and data >= 0):
            raise value.error("'temperature' must be a number from 0 up, with no quotes")
        case "top_p" if not (is_number and 0 <= data <= 1):
            raise value.error("'top_p' must be a number from 0 to 1, with no quotes")
        case "seed" | "top_k" | "frequency_penalty" | "presence_penalty" if not is_number:
            raise value.error(f"'{key}' must be a number, with no quotes")
        case "stop":
            texts = data if isinstance(data, list) else [data]
            if not all(isinstance(each, str) for each in texts):
                raise value.error(
                    "'stop' must be a text or a list of texts; put quotes around each"
                )
            return texts or None
    return data
