"""What only git can tell: whether a checkout has moved on from a text, or has yet to get it."""

import subprocess
from pathlib import Path

from wsserver.prompt.files import File

GIT_SECONDS = 10


def has_committed(root: Path, file: File) -> bool:
    """Whether the checkout's own history has had this content at this path."""

    def git(*arguments: str, given: bytes = b"") -> bytes:
        command = ["git", "--literal-pathspecs", *arguments]
        return subprocess.check_output(
            command, cwd=root, input=given, stderr=subprocess.DEVNULL, timeout=GIT_SECONDS
        ).strip()

    try:
        blob = git("hash-object", "--stdin", given=file.data).decode()
        return bool(git("log", "-1", "--format=%H", f"--find-object={blob}", "--", file.path))
    except (OSError, subprocess.SubprocessError):
        return False
