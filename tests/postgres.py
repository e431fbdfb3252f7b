"""A real PostgreSQL, in a temporary folder."""

import os
import shutil
import subprocess
import tempfile
from contextlib import contextmanager
from itertools import count
from pathlib import Path

from tests.support import free_port, lacking

# PostgreSQL refuses to run as root.
USER = "postgres" if os.geteuid() == 0 else None


def binaries():
    found = [*map(str, sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb")))]
    initdb = shutil.which("initdb") or (found[-1] if found else lacking("PostgreSQL's initdb"))
    return Path(initdb).resolve().parent


class Cluster:
    def __init__(self, folder):
        self.folder = folder
        self.port = free_port()
        self.numbers = count()
        self.run("initdb", "-D", folder / "data", "-U", "test", "-A", "trust", "-E", "UTF8", "-N")

    def run(self, program, *arguments):
        command = [binaries() / program, *arguments]
        done = subprocess.run(command, user=USER, cwd=self.folder, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout

    def start(self):
        options = f"-p {self.port} -h 127.0.0.1 -k {self.folder}"
        self.run("pg_ctl", "start", "-D", "data", "-l", "log", "-o", options)

    def stop(self):
        self.run("pg_ctl", "stop", "-D", "data", "-m", "immediate")

    def url(self, database):
        return f"postgresql://test@127.0.0.1:{self.port}/{database}"

    def sql(self, url, statement):
        return self.run("psql", "-v", "ON_ERROR_STOP=1", "-Atc", statement, url)

    def new_database(self):
        name = f"store{next(self.numbers)}"
        self.sql(self.url("postgres"), f"CREATE DATABASE {name}")
        return self.url(name)


@contextmanager
def cluster():
    binaries()
    # Not under pytest's folder, which only its owner may enter.
    with tempfile.TemporaryDirectory(prefix="wsserver-postgres-") as folder:
        if USER:
            shutil.chown(folder, USER)
        running = Cluster(Path(folder))
        running.start()
        try:
            yield running
        finally:
            running.stop()
