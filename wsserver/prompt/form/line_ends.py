"""Edits are made on text with line feeds. A file's own line ends are then put back."""

import re
from collections import Counter, defaultdict, deque

_LINE = re.compile(r"([^\r\n]*+)(\r\n?|\n)")


def with_line_feeds(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n")


def with_ends_of(original: str, text: str) -> str:
    """Each line ends as it did in `original`, and a new line as most do there."""
    if "\r" not in original:
        return text
    old = _LINE.findall(original, 0, max(original.rfind("\r"), original.rfind("\n")) + 1)
    [(usual, _)] = Counter(end for _, end in old).most_common(1)
    *lines, unended = text.split("\n")
    # Equal lines take their ends in order, which holds only up to the edit. So those after it
    # are matched from the back.
    after = []
    while old and lines and old[-1][0] == lines[-1]:
        after.append(lines.pop() + old.pop()[1])
    ends: defaultdict[str, deque[str]] = defaultdict(deque)
    for line, end in old:
        ends[line].append(end)
    ended = [line + (ends[line].popleft() if ends[line] else usual) for line in lines]
    ended += reversed(after)
    for index in range(1, len(ended)):
        # Together they would be one line end.
        if ended[index] == "\n" and ended[index - 1].endswith("\r"):
            ended[index] = "\r\n"
    return "".join(ended) + unended
