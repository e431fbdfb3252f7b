"""Compiles a file of any format."""

from dataclasses import replace

from wsserver.formats.detection import NATIVE, READERS, Verdict
from wsserver.formats.translation import Translation
from wsserver.limits import Limits, describe_limit
from wsserver.registry.files import File, Reader, reader_of
from wsserver.registry.names import name_of
from wsserver.registry.problems import BrokenFile, Place
from wsserver.registry.prompt import FilePrompt, compile_prompt

_DOUBT = (
    "this is read as a template of ours, though Claude Code's commands lie in such folders; "
    "settle it with 'format: native', or with --format claude"
)


def load(
    file: File, verdict: Verdict, read: Reader, limits: Limits
) -> tuple[FilePrompt, str] | None:
    """The prompt and its format, or None if the file turns out to be none. Raises BrokenFile."""
    top = Place(file.path)
    try:
        name = name_of(verdict.path)
    except ValueError as reason:
        raise top.error(f"{reason}; rename the file") from None
    if verdict.format == NATIVE:
        return compile_prompt(name, file, read, limits), NATIVE
    if verdict.is_doubtful and (ours := _as_template(name, file, read, limits)):
        return replace(ours, warnings=(top.warning(_DOUBT), *ours.warnings)), NATIVE
    if len(file.data) > limits.max_file_bytes:
        raise top.error(f"the file is too large: {describe_limit(limits, 'max_file_bytes')}")
    if not file.text().strip():
        raise top.error("the prompt has no text")
    translation = READERS[verdict.format](file.text(), file.path)
    if translation is None:
        return None
    return compile_translation(translation, verdict.path, limits), verdict.format


def compile_translation(translation: Translation, path: str, limits: Limits) -> FilePrompt:
    top = Place(translation.file)
    try:
        source = File(path, translation.source().encode())
        prompt = compile_prompt(name_of(path), source, reader_of({}), limits)
    except BrokenFile as broken:
        raise top.error(f"in its translation, {broken.problem.message}") from None
    except (TypeError, UnicodeEncodeError):
        raise top.error("it holds data that nests too deeply, or is not valid Unicode") from None
    return replace(prompt, warnings=tuple(sorted(set(translation.warnings))), argument_places={})


def _as_template(name: str, file: File, read: Reader, limits: Limits) -> FilePrompt | None:
    try:
        prompt = compile_prompt(name, file, read, limits)
    except BrokenFile:
        return None
    return prompt if prompt.reached or (prompt.arguments and b"{{" in file.data) else None
