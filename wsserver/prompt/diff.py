"""How two versions of a prompt differ: in their text, and for their callers."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from difflib import Match, SequenceMatcher

from wsserver.formatting import format_span
from wsserver.limits import Budget
from wsserver.prompt.arguments import Argument, as_text
from wsserver.prompt.files import File
from wsserver.prompt.model import FilePrompt, Prompt
from wsserver.results import Move

# difflib's time can grow with the cube of the lines. Once this many have been compared, what is
# left is shown as replaced whole: a longer diff, but a correct one.
MAX_COMPARISONS = 1_500_000
MAX_LINE_PAIRS = 4_000_000
CONTEXT_LINES = 3

# A kind of change, and its ranges of lines on the left and on the right.
_Opcode = tuple[str, int, int, int, int]


class _Matcher(SequenceMatcher[bytes]):
    """One matcher serves all the files of a diff, so that they share its allowance."""

    comparisons_left = MAX_COMPARISONS

    def compare(self, left: list[bytes], right: list[bytes]) -> Iterable[Sequence[_Opcode]]:
        if len(left) * len(right) > MAX_LINE_PAIRS or not (left and right):
            return [[("replace", 0, len(left), 0, len(right))]]
        counts = Counter(right)
        # difflib skips the lines that make up over 1% of a file of 200 or more.
        most = len(right) // 100 + 1 if len(right) >= 200 else len(right)
        self._costs = [1 + (counts[line] if counts[line] <= most else 0) for line in left]
        self.set_seqs(left, right)
        return self.get_grouped_opcodes(CONTEXT_LINES)

    def find_longest_match(
        self, alo: int = 0, ahi: int | None = None, blo: int = 0, bhi: int | None = None
    ) -> Match:
        self.comparisons_left -= sum(self._costs[alo:ahi])
        if self.comparisons_left < 0:
            return Match(alo, blo, 0)
        return super().find_longest_match(alo, ahi, blo, bhi)


def diff_files(before: FilePrompt | None, after: FilePrompt, budget: Budget) -> dict[str, str]:
    """The hunks of a unified diff for each path that differs, the source first."""
    pairs: dict[str, tuple[File | None, File | None]] = {
        after.source.path: (before.source if before else None, after.source)
    }
    reached = before.dependencies if before else {}
    for path in sorted({*reached, *after.dependencies}):
        pairs.setdefault(path, (reached.get(path), after.dependencies.get(path)))
    matcher = _Matcher()
    return {
        path: b"".join(_hunks(old, new, matcher, budget)).decode()
        for path, (old, new) in pairs.items()
        if not (old and new and old.digest == new.digest)
    }


def _hunks(
    old: File | None, new: File | None, matcher: _Matcher, budget: Budget
) -> Iterator[bytes]:
    if any(file and not file.is_text for file in (old, new)):
        sizes = [f"{len(file.data):,} bytes" if file else "absent" for file in (old, new)]
        yield f"Binary file: {sizes[0]}, then {sizes[1]}\n".encode()
        return
    left, right = (file.data.splitlines(keepends=True) if file else [] for file in (old, new))
    # Most edits are in one place, so leave out the long runs before and after it.
    start = max(_common(left, right) - CONTEXT_LINES, 0)
    end = max(_common(left[start:][::-1], right[start:][::-1]) - 2 * CONTEXT_LINES, 0)
    left, right = left[start : len(left) - end], right[start : len(right) - end]
    for hunk in matcher.compare(left, right) if left or right else ():
        first, last = hunk[0], hunk[-1]
        ranges = _range(first[1], last[2], start), _range(first[3], last[4], start)
        yield b"@@ -%b +%b @@\n" % ranges
        for kind, left_start, left_end, right_start, right_end in hunk:
            yield from _marked(b" " if kind == "equal" else b"-", left[left_start:left_end], budget)
            if kind != "equal":
                yield from _marked(b"+", right[right_start:right_end], budget)


def _marked(mark: bytes, lines: list[bytes], budget: Budget) -> Iterator[bytes]:
    # In pieces, as joining a million lines at once takes 80 MB and holds the GIL.
    for start in range(0, len(lines), 10_000):
        piece = lines[start : start + 10_000]
        budget.spend_bytes(len(piece) + sum(map(len, piece)))
        yield mark + mark.join(piece)
    if lines and not lines[-1].endswith(b"\n"):
        yield b"\n\\ No newline at end of file\n"


def _range(first: int, end: int, offset: int) -> bytes:
    """As diff writes it: an empty range starts at the line before."""
    length, line = end - first, first + offset
    return b"%d" % (line + 1) if length == 1 else b"%d,%d" % (line + bool(length), length)


def _common(left: list[bytes], right: list[bytes]) -> int:
    unequal = (index for index, (a, b) in enumerate(zip(left, right, strict=False)) if a != b)
    return next(unequal, min(len(left), len(right)))


# Besides `string` and `any`, which take any value.
_WIDENINGS = {("integer", "number"), ("messages", "list"), ("image", "file")}


# What trying calls has shown of each change of logic. One edit to a partial makes the same in many.
Trials = dict[str, str | None]


def breaking_changes(
    before: Prompt, after: Prompt, trials: Trials | None = None, *, tries_calls: bool = True
) -> list[str]:
    """Each way in which a call that `before` accepts could be refused or misread by `after`.

    It may compile both, so call it in a thread.
    """
    # Imported late, so that a command that only describes moves loads no Jinja.
    from wsserver.prompt.trials import refused_call

    reasons = _of_arguments(before.arguments, after.arguments)
    if reasons or not (
        tries_calls and isinstance(before, FilePrompt) and isinstance(after, FilePrompt)
    ):
        return reasons
    return (
        [reason]
        if (reason := refused_call(before, after, {} if trials is None else trials))
        else []
    )


def _of_arguments(before: Sequence[Argument], after: Sequence[Argument]) -> list[str]:
    known = {argument.name: argument for argument in before}
    reasons = [reason for new in after for reason in _breaking_changes(known.get(new.name), new)]
    match _only_in(before, after), _only_in(after, before):
        case [old], [new] if not new.required:
            reasons.append(f"'{old.name}' becomes '{new.name}', so callers would get its default")
    return reasons


def _only_in(arguments: Sequence[Argument], others: Sequence[Argument]) -> list[Argument]:
    names = {argument.name for argument in others}
    return [argument for argument in arguments if argument.name not in names]


def _breaking_changes(old: Argument | None, new: Argument) -> Iterator[str]:
    if old is None:
        if new.required:
            yield f"'{new.name}' is a new required argument"
        return
    if new.required and not old.required:
        yield f"'{new.name}' is now required"
    if new.type not in (old.type, "string", "any") and (old.type, new.type) not in _WIDENINGS:
        yield f"'{new.name}' changes from {old.type} to {new.type}"
    elif new.choices:
        kept = [as_text(choice) for choice in new.choices]
        if not old.choices or (old.type == "list") != (new.type == "list"):
            yield f"'{new.name}' now takes only: {', '.join(kept)}"
        elif lost := set(map(as_text, old.choices)).difference(kept):
            yield f"'{new.name}' no longer takes: {', '.join(sorted(lost))}"


def dropped_arguments(before: Sequence[Argument], after: Sequence[Argument]) -> list[str]:
    """A warning for each argument that callers may still give, and that would be ignored."""
    dropped, added = _only_in(before, after), _only_in(after, before)
    what = f"renamed to '{added[0].name}'" if len(dropped) == len(added) == 1 else "dropped"
    return [
        f"'{old.name}' was {what}, so callers' values for it will be ignored" for old in dropped
    ]


def describe_step(move: Move) -> str:
    """Of a move that has `canary`."""
    step = move["canary"]
    candidate, percent = f"v{step['version']}", f"{step['percent']:g}%"
    if step["event"] == "completed":
        return f"v{move.get('from')} -> {candidate} for everyone: canary completed"
    if step["event"] == "ended":
        return f"back to v{move.get('to')} for everyone: canary of {candidate} ended at {percent}"
    if keys := step.get("keys"):
        chosen = f"{keys:,} chosen key{'s' * (keys != 1)}"
        percent = f"{percent} and {chosen}" if step["percent"] else chosen
    plan = "" if step["guard"] else ", with no guard"
    if ramp := step.get("ramp"):
        percents = ",".join(f"{each:g}" for each in ramp["percents"])
        pace = "paused" if ramp.get("paused") else f"hold {format_span(ramp['holdSeconds'])}"
        plan += f"; ramp {percents}, {pace}"
    if limits := step.get("limits"):
        plan += f"; limit{'s' * (len(limits) != 1)} {', '.join(limits)}"
    return f"v{move.get('to')}, and {candidate} for {percent}: canary {step['event']}{plan}"
