"""What only git can tell: whether a checkout has moved on from a text, or has yet to get it."""

import hashlib
import os
import re
import subprocess
from functools import cached_property
from pathlib import Path

from wsserver.prompt.files import File

GIT_SECONDS = 30
_LOG = ["git", "log", "--raw", "--no-abbrev", "--no-renames", "--relative", "--format=", "-z", "."]
# Two modes, the blobs before and after, a letter, and the path.
_CHANGE = re.compile(rb":\d+ \d+ \w+ (\w+) \w+\0([^\0]+)")


class Checkout:
    def __init__(self, root: Path) -> None:
        self._root = root

    def has_committed(self, file: File) -> bool:
        """Whether its own history has had this content at this path."""
        blob = b"blob %d\0%b" % (len(file.data), file.data)
        ids = (hashlib.new(name, blob).hexdigest() for name in ("sha1", "sha256"))
        return any((each, file.path) in self._files for each in ids)

    @cached_property
    def _files(self) -> set[tuple[str, str]]:
        try:
            log = subprocess.check_output(
                _LOG, cwd=self._root, stderr=subprocess.DEVNULL, timeout=GIT_SECONDS
            )
        except (OSError, subprocess.SubprocessError):
            return set()
        return {(blob.decode(), os.fsdecode(path)) for blob, path in _CHANGE.findall(log)}
