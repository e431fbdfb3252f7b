"""How a long command shows how far it has come."""

import asyncio
import os
import pty
import subprocess
from contextlib import suppress

from tests.support import WSSERVER, clean_environment, write
from wsserver.cli import progress
from wsserver.client.uploading import FILES_PER_STEP


async def test_a_large_push_shows_a_bar_on_a_terminal(node, tmp_path):
    url = (await node(tmp_path / "store.db")).server.url
    work = write(tmp_path / "work", {f"p{n}.md": "Text" for n in range(FILES_PER_STEP + 1)})
    screen, terminal = pty.openpty()
    command = [*WSSERVER, "push", work, "--url", url]

    def watch():
        options = {"stdout": subprocess.DEVNULL, "env": clean_environment(TERM="xterm")}
        with subprocess.Popen(command, stderr=terminal, **options) as child:
            os.close(terminal)
            shown = b""
            with suppress(OSError), open(screen, "rb", buffering=0) as reading:
                while more := reading.read(4096):
                    shown += more
        return child.returncode, shown.decode()

    code, shown = await asyncio.to_thread(watch)
    assert code == 0
    assert "Pushing" in shown
    assert f"{FILES_PER_STEP} of {FILES_PER_STEP + 1}" in shown


def test_a_log_gets_a_line_now_and_then(monkeypatch, capfd):
    now = 0
    monkeypatch.setattr(progress, "monotonic", lambda: now)
    with progress.progress_bar("Pushing") as advance:
        for now in range(7):
            advance(now * 1000, 6000)
    assert capfd.readouterr().err == "Pushing: 2,000 of 6,000\nPushing: 4,000 of 6,000\n"
