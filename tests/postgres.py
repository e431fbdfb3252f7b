"""A real PostgreSQL and PgBouncer, in a temporary folder."""

import os
import shutil
import subprocess
import tempfile
from contextlib import contextmanager
from itertools import count
from pathlib import Path

import psycopg

from tests.support import free_port, lacking, program
from tests.timing import DEADLINE

# PostgreSQL refuses to run as root.
USER = "postgres" if os.geteuid() == 0 else None
# Leaves a used database like a new one, in a tenth of the time that making one takes.
EMPTYING = """
SELECT pg_terminate_backend(pid) FROM pg_stat_activity
WHERE datname = current_database() AND pid <> pg_backend_pid();
DO $$ DECLARE name TEXT; BEGIN
    FOR name IN SELECT nspname FROM pg_namespace WHERE nspname !~ '^(pg_|information_schema)' LOOP
        EXECUTE format('DROP SCHEMA %I CASCADE', name);
    END LOOP;
END $$;
CREATE SCHEMA public;
GRANT USAGE ON SCHEMA public TO PUBLIC;
"""


def binaries():
    found = [*map(str, sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb")))]
    initdb = shutil.which("initdb") or (found[-1] if found else lacking("PostgreSQL's initdb"))
    return Path(initdb).resolve().parent


class Cluster:
    def __init__(self, folder, fsync):
        self.folder = folder
        self.fsync = fsync
        self.port = free_port()
        self.numbers = count()
        self.spare_urls = []
        self.run("initdb", "-D", folder / "data", "-U", "test", "-A", "trust", "-E", "UTF8", "-N")

    def run(self, program, *arguments):
        command = [binaries() / program, *arguments]
        # libpq looks for a certificate in the home folder, and fails if it may not look.
        where = {"user": USER, "cwd": self.folder, "env": {**os.environ, "HOME": str(self.folder)}}
        done = subprocess.run(command, **where, capture_output=True, text=True, timeout=DEADLINE)
        assert done.returncode == 0, done.stderr
        return done.stdout

    def start(self):
        options = f"-p {self.port} -h 127.0.0.1 -k {self.folder} -c fsync={self.fsync}"
        self.run("pg_ctl", "start", "-D", "data", "-l", "log", "-o", options)

    def stop(self):
        self.run("pg_ctl", "stop", "-D", "data", "-m", "immediate")

    def url(self, database):
        return f"postgresql://test@127.0.0.1:{self.port}/{database}"

    def sql(self, url, statement):
        return self.run("psql", "-v", "ON_ERROR_STOP=1", "-Atc", statement, url)

    def new_database(self):
        name = f"store{next(self.numbers)}"
        with psycopg.connect(self.url("postgres"), autocommit=True) as server:
            server.execute(f"CREATE DATABASE {name}")
        return self.url(name)

    @contextmanager
    def borrowed_database(self):
        """The URL of an empty database, which a later test may be given again."""
        url = self.spare_urls.pop() if self.spare_urls else self.new_database()
        with psycopg.connect(url, autocommit=True) as database:
            database.execute(EMPTYING)
        yield url
        self.spare_urls.append(url)

    def require_tls(self):
        """Refuse plain connections. Returns the server's certificate, which is for localhost."""
        subject = ["-subj", "/CN=localhost", "-addext", "subjectAltName=DNS:localhost"]
        key = ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes"]
        files = ["-keyout", "data/server.key", "-out", "data/server.crt"]
        self.run(program("openssl"), "req", "-x509", *key, *subject, *files)
        self.sql(self.url("postgres"), "ALTER SYSTEM SET ssl = on")
        (self.folder / "data/pg_hba.conf").write_text("hostssl all all 127.0.0.1/32 trust\n")
        self.stop()
        self.start()
        return self.folder / "data/server.crt"

    @contextmanager
    def pgbouncer(self, pool_size):
        """Yields the port of a pooler in transaction mode."""
        path = shutil.which("pgbouncer") or shutil.which("/usr/sbin/pgbouncer")
        port = free_port()
        (self.folder / "users.txt").write_text('"test" ""\n')
        (self.folder / "pgbouncer.ini").write_text(
            f"[databases]\n* = host=127.0.0.1 port={self.port}\n"
            f"[pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = {port}\nunix_socket_dir =\n"
            f"auth_type = trust\nauth_file = users.txt\nlog_connections = 0\n"
            f"log_disconnections = 0\npool_mode = transaction\ndefault_pool_size = {pool_size}\n"
        )
        command = [path or lacking("pgbouncer"), "pgbouncer.ini"]
        with subprocess.Popen(
            command, user=USER, cwd=self.folder, stderr=subprocess.PIPE
        ) as pooler:
            try:
                assert any(b"process up" in line for line in pooler.stderr)
                yield port
            finally:
                pooler.kill()


@contextmanager
def cluster(fsync=True):
    """Without `fsync` it is faster, and still loses nothing unless the machine itself stops."""
    binaries()
    # Not under pytest's folder, which only its owner may enter.
    with tempfile.TemporaryDirectory(prefix="wsserver-postgres-") as folder:
        if USER:
            shutil.chown(folder, USER)
        running = Cluster(Path(folder), fsync)
        running.start()
        try:
            yield running
        finally:
            running.stop()
