"""Runs command lines through the `wsserver` entry point. Each is a fork, to import only once."""

import json
import multiprocessing
import os
import sys
from importlib.metadata import entry_points
from tempfile import TemporaryFile

main = entry_points(group="console_scripts")["wsserver"].load()


def child(arguments, stdout, stderr):
    os.dup2(stdout.fileno(), 1)
    os.dup2(stderr.fileno(), 2)
    sys.argv = ["wsserver", *arguments]
    sys.exit(main())


def run(arguments):
    with TemporaryFile("w+") as stdout, TemporaryFile("w+") as stderr:
        fork = multiprocessing.get_context("fork")
        process = fork.Process(target=child, args=(arguments, stdout, stderr))
        process.start()
        process.join()
        stdout.seek(0)
        stderr.seek(0)
        return {"status": process.exitcode, "stdout": stdout.read(), "stderr": stderr.read()}


print(json.dumps([run(line) for line in json.loads(sys.argv[1])]))
