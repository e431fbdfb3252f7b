"""Gemini CLI's commands."""

import re
import tomllib

from wsserver.formats.translation import Tests, Translation
from wsserver.prompt.problems import Location
from wsserver.prompt.values import as_json_data

PROMPT_KEY = re.compile(
    r"""^[^\S\n]*+["']?prompt["']?[^\S\n]*+=[^\S\n]*+((?:"{3}|'{3})\n)?""",
    re.MULTILINE | re.IGNORECASE,
)
_ARGS = re.compile(r"\{\{args\}\}")
_LEFT_AS_TEXT = {
    re.compile(r"!\{[^\n}]*+\}?"): "no shell command is ever run",
    re.compile(r"@\{[^\n}]*+\}?"): "no file is ever read",
}


def translate(text: str, file: str) -> Translation | None:
    """None for a TOML file that is not a command."""
    try:
        fields = {key.lower(): value for key, value in tomllib.loads(text).items()}
        fields = as_json_data(fields)
    except (ValueError, TypeError, RecursionError) as error:
        at = re.search(r"at line (\d+)", str(error))
        line = int(at[1]) if at else text.rstrip().count("\n") + 1
        raise Location(file, line).error(f"invalid TOML: {error}") from None
    key = PROMPT_KEY.search(text)
    if "prompt" not in fields:
        return None
    line = text.count("\n", 0, key.end()) + 1 if key else 1
    prompt, description = fields.pop("prompt"), fields.pop("description", "")
    if not (isinstance(prompt, str) and isinstance(description, str)):
        raise Location(file, line).error("'prompt' and 'description' must be text")

    translation = Translation(file, description=description.strip(), config=fields)
    if fields.get("tests") or isinstance(fields.get("test"), list | dict):
        # Cases are read only from YAML front matter, so these fail.
        translation.tests = Tests(Tests.unread("tests, in TOML"), 1)
    for pattern, why in _LEFT_AS_TEXT.items():
        translation.warn_of(pattern, prompt, line, why)
    for _ in translation.placeholders(_ARGS, prompt.strip("\n")):
        translation.whole_input()
    if not translation.arguments:
        translation.append_input()
    return translation
