"""Prompts that are little but a config."""

import yaml

from wsserver import Limits
from wsserver.limits import Budget
from wsserver.prompt.compiler import compile_despite_doubts
from wsserver.prompt.files import File, reader_of
from wsserver.prompt.reading import NEWEST_READING, Reading

TEXT = {"type": "string"}


def holding(*required, **properties):
    return {"type": "object", "properties": properties, "required": [*required]}


ORDER = holding("id", id=TEXT)
TRACK = {"name": "track", "description": "Find an order", "parameters": ORDER}


class _Dumper(yaml.SafeDumper):
    def ignore_aliases(self, data):
        return True


def as_yaml(data):
    return yaml.dump(data, Dumper=_Dumper, sort_keys=False)


def source(config):
    """A config that is text starts on line 3."""
    lines = (config if isinstance(config, str) else as_yaml(config)).splitlines()
    return "---\nconfig:\n" + "".join(f"  {line}\n" for line in lines) + "description: P\n---\nHi"


def served(config, files=None, reading=NEWEST_READING, limits=None):
    held = {path: File(path, text.encode()) for path, text in (files or {}).items()}
    file = File("p.md", source(config).encode())
    return compile_despite_doubts("p", file, reader_of(held), limits or Limits(), Reading(reading))


def result_of(prompt):
    return prompt.render({}, Budget(Limits()))


def settings(config, files=None):
    """Of a config in which `check` finds nothing."""
    prompt = served(config, files)
    assert prompt.warnings == ()
    return result_of(prompt).settings
