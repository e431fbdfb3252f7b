"""Compiles a file of any format."""

from dataclasses import replace

from wsserver.formats import jinja
from wsserver.formats.detection import NATIVE, READERS, Detection
from wsserver.formats.translation import Translation
from wsserver.limits import Limits, describe_limit
from wsserver.prompt.cases.model import Case
from wsserver.prompt.compiler import NO_TEXT, CompiledPrompt, compile_prompt
from wsserver.prompt.files import File, Reader, reader_of
from wsserver.prompt.names import name_of
from wsserver.prompt.problems import BrokenFile, Location

_AMBIGUOUS = (
    "this is read as a template of ours, though Claude Code's commands lie in such folders; "
    "settle it with 'format: native', or with --format claude"
)


def load(
    file: File, detection: Detection, read: Reader, limits: Limits
) -> tuple[CompiledPrompt, str] | None:
    """The prompt and its format, or None if the file turns out to be none. Raises BrokenFile."""
    top = Location(file.path)
    try:
        name = name_of(detection.path)
    except ValueError as reason:
        raise top.error(f"{reason}; rename the file") from None
    if detection.format == NATIVE:
        return compile_prompt(name, file, read, limits), NATIVE
    if detection.is_ambiguous and (ours := _as_template(name, file, read, limits)):
        return replace(ours, warnings=(top.warning(_AMBIGUOUS), *ours.warnings)), NATIVE
    if len(file.data) > limits.max_file_bytes:
        raise top.error(f"the file is too large: {describe_limit(limits, 'max_file_bytes')}")
    if detection.format == jinja.NAME:
        return jinja.load(file, detection.path, read, limits), jinja.NAME
    if not file.text().strip():
        raise top.error(NO_TEXT)
    translation = READERS[detection.format](file.text(), file.path)
    if translation is None:
        return None
    return compile_translation(translation, detection.path, limits, read), detection.format


def compile_translation(
    translation: Translation, path: str, limits: Limits, read: Reader | None = None
) -> CompiledPrompt:
    """`read` is for the files that its cases name."""
    top = Location(translation.file)
    try:
        source = File(path, translation.source().encode())
        prompt = compile_prompt(name_of(path), source, read or reader_of({}), limits)
    except BrokenFile as broken:
        raise top.error(f"in its translation, {broken.problem.message}") from None
    except (TypeError, UnicodeEncodeError):
        raise top.error("it holds data that nests too deeply, or is not valid Unicode") from None
    warnings = set(translation.warnings)
    if prompt.suite and translation.tests:
        # They start on the translation's second line.
        start = Location(translation.file, translation.tests.line - 2)
        cases = tuple(_in_own_file(case, path, start) for case in prompt.suite.cases)
        prompt = replace(prompt, suite=replace(prompt.suite, cases=cases))
        warnings |= {replace(case.problem, severity="warning") for case in cases if case.problem}
    return replace(prompt, warnings=tuple(sorted(warnings)), argument_locations={})


def _in_own_file(case: Case, path: str, start: Location) -> Case:
    if (problem := case.problem) and problem.file == path:
        problem = replace(problem, file=start.file, line=start.line + problem.line)
    if (location := case.location).file == path:
        location = Location(start.file, start.line + location.line)
    return replace(case, location=location, problem=problem)


def _as_template(name: str, file: File, read: Reader, limits: Limits) -> CompiledPrompt | None:
    try:
        prompt = compile_prompt(name, file, read, limits)
    except BrokenFile:
        return None
    # Syntax above level 1 is no sign of our format: a command may quote it as text.
    if prompt.level > 1:
        return None
    return prompt if prompt.dependencies or (prompt.arguments and b"{{" in file.data) else None
