"""YAML that our own reader takes back unchanged."""

import re
from typing import Any

import yaml

from wsserver.registry.values import as_json_data

# Anything else is quoted: PyYAML goes by YAML 1.1, and would leave `1e3` bare for us to misread.
_PLAIN = re.compile(r"[^\W\d][^\n]*")


class _Dumper(yaml.SafeDumper):
    def increase_indent(self, flow: bool = False, indentless: bool = False) -> None:
        super().increase_indent(flow, indentless=False)


def _represent_text(dumper: yaml.SafeDumper, text: str) -> yaml.Node:
    style = None if _PLAIN.fullmatch(text) and text.isprintable() else '"'
    return dumper.represent_scalar("tag:yaml.org,2002:str", text, style)


_Dumper.add_representer(str, _represent_text)


def dump(data: Any) -> str:
    # Through JSON, so that no value is shared and written as an alias.
    plain = as_json_data(data)
    return yaml.dump(plain, Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=2**30)
