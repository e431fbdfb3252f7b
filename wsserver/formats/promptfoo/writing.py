"""Writes cases as a person would: short ones on a line, long texts in blocks."""

from itertools import takewhile
from typing import Any

import orjson
import yaml

from wsserver.formats.promptfoo.cases import TODO
from wsserver.prompt.files import File
from wsserver.prompt.values import as_json_data

MAX_LINES_INLINE = 150
MAX_FLOW_LENGTH = 76


def front_matter_of(
    cases: list[dict[str, Any]], most_shared: int, path: str
) -> tuple[str, dict[str, File]]:
    """Its keys for the cases, and the file at `path` if they are too many to stand there.

    What every case starts with goes under `defaultTest`: any `todo`, and up to `most_shared`
    assertions.
    """
    if not cases:
        return "", {}
    defaults = {}
    for key, most in (("assert", most_shared), (TODO, None)):
        starts = [[orjson.dumps(each) for each in case.get(key, [])[:most]] for case in cases]
        common = takewhile(lambda column: len(set(column)) == 1, zip(*starts, strict=False))
        if len(cases) > 1 and (count := len([*common])):
            defaults[key] = cases[0][key][:count]
            cases = [case | {key: case[key][count:]} for case in cases]
    cases = [{key: value for key, value in case.items() if value != []} for case in cases]
    shared = _dump({"defaultTest": defaults}) if defaults else ""
    if (inline := _dump({"tests": cases})).count("\n") <= MAX_LINES_INLINE:
        return shared + inline, {}
    return shared + _dump({"tests": path}), {path: File(path, _dump(cases).encode())}


class _Dumper(yaml.SafeDumper):
    def increase_indent(self, flow: bool = False, indentless: bool = False) -> None:
        super().increase_indent(flow, indentless=False)


def _represent_text(dumper: yaml.SafeDumper, text: str) -> yaml.Node:
    style = None
    if text.strip() and "\n" in text and not text.endswith("\n\n"):
        style = "|" if text.replace("\n", "").isprintable() else '"'
    # PyYAML goes by YAML 1.1, and would leave `1e3` bare for us to misread.
    elif not (text[:1].isalpha() and text.isprintable()) or text.lower() in ("true", "false"):
        style = "'" if text.isprintable() and ("'" not in text or '"' in text) else '"'
    return dumper.represent_scalar("tag:yaml.org,2002:str", text, style)


def _is_short(data: Any) -> bool:
    values = data.values() if isinstance(data, dict) else data
    is_flat = not any(isinstance(each, dict) or "\n" in str(each) for each in values)
    return is_flat and len(str(data)) <= MAX_FLOW_LENGTH


def _represent_pairs(dumper: yaml.SafeDumper, pairs: dict[str, Any]) -> yaml.Node:
    is_flow = _is_short(pairs) and not pairs.keys() & {"tests", "assert", "description", TODO}
    return dumper.represent_mapping("tag:yaml.org,2002:map", pairs, flow_style=is_flow)


def _represent_list(dumper: yaml.SafeDumper, items: list[Any]) -> yaml.Node:
    return dumper.represent_sequence("tag:yaml.org,2002:seq", items, flow_style=_is_short(items))


_Dumper.add_representer(str, _represent_text)
_Dumper.add_representer(dict, _represent_pairs)
_Dumper.add_representer(list, _represent_list)


def _dump(data: Any) -> str:
    plain = as_json_data(data)
    return yaml.dump(plain, Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=2**30)
