"""Runs a `wsserver` command in the tests' own process, which saves starting an interpreter."""

import io
import logging
import os
import subprocess
import sys
import threading
from contextlib import chdir, redirect_stderr, redirect_stdout
from unittest.mock import patch

from wsserver.cli import main

# A process has one folder, one environment and one stdout, so it holds one command at a time.
occupied = threading.Lock()


def run_here(arguments, cwd, environment):
    """For a thread that has taken `occupied`."""
    stdout, stderr = (io.TextIOWrapper(io.BytesIO(), "utf-8", write_through=True) for _ in range(2))
    # In a process of its own, the command's log would go to its stderr.
    log, thread = logging.StreamHandler(stderr), threading.get_ident()
    log.setLevel(logging.WARNING)
    log.addFilter(lambda record: record.thread == thread)
    logging.root.addHandler(log)
    code = 0
    try:
        with (
            chdir(cwd or "."),
            patch.dict(os.environ, environment),
            patch.object(sys, "argv", ["wsserver", *arguments]),
            redirect_stdout(stdout),
            redirect_stderr(stderr),
        ):
            main()
    except SystemExit as exiting:
        code = exiting.code or 0
    finally:
        logging.root.removeHandler(log)
        occupied.release()
    printed = (stream.buffer.getvalue().decode() for stream in (stdout, stderr))
    return subprocess.CompletedProcess(arguments, code, *printed)
