"""A diff is difflib's, until that would take too long. It is correct either way."""

import difflib
import re

from hypothesis import given
from hypothesis import strategies as st

from wsserver import Limits
from wsserver.limits import Budget
from wsserver.prompt import diff
from wsserver.prompt.files import File
from wsserver.prompt.packing import PackedPrompt

LINES = st.lists(st.sampled_from(["a\n", "b\n", "c\n", "\n"]), min_size=1, max_size=40)


def hunks(*sides):
    sources = [File("p.md", "".join(lines).encode()) for lines in sides]
    prompts = [PackedPrompt(name="p", digest="", source=s, dependencies={}) for s in sources]
    return diff.diff_files(*prompts, Budget(Limits())).get("p.md", "")


def patched(lines, text):
    result, position = [], 0
    for line in text.splitlines(keepends=True):
        if header := re.match(r"@@ -(\d+)(,0)?", line):
            start = int(header[1]) - (not header[2])
            result, position = result + lines[position:start], start
            continue
        if line[0] != "+":
            assert lines[position] == line[1:]
            position += 1
        if line[0] != "-":
            result.append(line[1:])
    return result + lines[position:]


@given(LINES, LINES, st.sampled_from([0, 50, diff.MAX_COMPARISONS]))
def test_applying_it_gives_the_second_version(before, after, allowance):
    diff._Matcher.comparisons_left = allowance
    try:
        assert patched(before, hunks(before, after)) == after
    finally:
        diff._Matcher.comparisons_left = diff.MAX_COMPARISONS


def test_scattered_edits_are_shown_as_difflib_shows_them():
    before = [f"line {number}\n" for number in range(1500)]
    after = [line if number % 50 else "edit\n" for number, line in enumerate(before)]
    assert hunks(before, after) == "".join([*difflib.unified_diff(before, after)][2:])
