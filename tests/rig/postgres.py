"""A throwaway PostgreSQL cluster on loopback.

Import the fixtures `postgres` and `postgres_url` from here.
"""

import glob
import os
import pwd
import secrets
import shutil
import signal
import subprocess
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

import pytest

from .command import lacking
from .processes import free_port

PASSWORD = "s3cret-pond-word"


class Cluster:
    def __init__(self, programs, folder):
        self._programs, self._folder, self._process = programs, folder, None
        self._user = {"cwd": folder}
        if os.geteuid() == 0:
            # PostgreSQL refuses to run as root.
            nobody = pwd.getpwnam("nobody")
            self._user |= {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}
            os.chown(folder, nobody.pw_uid, nobody.pw_gid)
        (folder / "password").write_text(PASSWORD)
        (folder / "password").chmod(0o644)
        options = ["-D", "data", "-U", "pond", "-A", "scram-sha-256", "--pwfile", "password", "-E", "UTF8"]
        done = subprocess.run(
            [programs / "initdb", *options, "--no-locale", "--no-sync"], capture_output=True, **self._user
        )
        assert done.returncode == 0, done.stderr
        self.port = free_port()

    def url(self, database="postgres"):
        return f"postgresql://pond:{PASSWORD}@127.0.0.1:{self.port}/{database}"

    @contextmanager
    def database(self, options=""):
        """The address of an empty database."""
        name = f"test_{secrets.token_hex(6)}"
        run_sql(self.url(), f"CREATE DATABASE {name} {options}")
        yield self.url(name)
        self.start()
        run_sql(self.url(), f"DROP DATABASE {name} WITH (FORCE)")

    def start(self):
        if self._process:
            return
        settings = [
            "listen_addresses=127.0.0.1",
            "unix_socket_directories=",
            "fsync=off",
            "shared_buffers=16MB",
        ]
        command = [self._programs / "postgres", "-D", "data", "-p", str(self.port)]
        with (self._folder / "log").open("a") as log:
            self._process = subprocess.Popen(
                [*command, *(f"--{setting}" for setting in settings)], stdout=log, stderr=log, **self._user
            )
        _wait_for(self.url(), self._process, self._folder / "log")

    @contextmanager
    def frozen(self):
        """Every process of the cluster is suspended, while the kernel keeps its connections up."""
        pids = [self._process.pid]
        self._process.send_signal(signal.SIGSTOP)
        try:
            pids += map(int, subprocess.check_output(["pgrep", "-P", str(pids[0])]).split())
            for pid in pids:
                os.kill(pid, signal.SIGSTOP)
            yield
        finally:
            for pid in reversed(pids):
                os.kill(pid, signal.SIGCONT)

    @contextmanager
    def pooled(self, url):
        """The address of that database through pgbouncer, which gives each transaction another session."""
        program = shutil.which("pgbouncer") or shutil.which("pgbouncer", path="/usr/sbin")
        if not program:
            lacking("pgbouncer is not installed")
        port, log = free_port(), self._folder / "pgbouncer.log"
        (self._folder / "users").write_text(f'"pond" "{PASSWORD}"\n')
        (self._folder / "pgbouncer.ini").write_text(
            f"[databases]\n* = host=127.0.0.1 port={self.port}\n"
            f"[pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = {port}\nunix_socket_dir =\n"
            "auth_type = scram-sha-256\nauth_file = users\n"
            "pool_mode = transaction\ndefault_pool_size = 2\nserver_round_robin = 1\n"
        )
        pooled = url.replace(f":{self.port}/", f":{port}/")
        with (
            log.open("w") as file,
            subprocess.Popen([program, "pgbouncer.ini"], stderr=file, **self._user) as process,
        ):
            try:
                _wait_for(pooled, process, log)
                yield pooled
            finally:
                process.kill()

    def stop(self, mode="fast"):
        """The mode "immediate" is a crash."""
        if self._process:
            command = [self._programs / "pg_ctl", "stop", "-D", "data", "--no-wait", "-m", mode]
            subprocess.run(command, capture_output=True, **self._user)
            self._process.wait(60)
            self._process = None


def _wait_for(url, process, log):
    import psycopg

    give_up = time.monotonic() + 60
    while True:
        try:
            return run_sql(url, "SELECT 1")
        except psycopg.OperationalError:
            assert process.poll() is None and time.monotonic() < give_up, log.read_text()
            time.sleep(0.05)


def run_sql(url, sql):
    import psycopg

    with psycopg.connect(url, autocommit=True) as connection:
        cursor = connection.execute(sql)
        return cursor.fetchall() if cursor.description else None


@contextmanager
def cluster():
    found = shutil.which("initdb") or max(glob.glob("/usr/lib/postgresql/*/bin/initdb"), default=None)
    if not found:
        lacking("PostgreSQL is not installed")
    # Not under pytest's folder, which only its owner may enter.
    with tempfile.TemporaryDirectory(prefix="fishpond-postgres-") as folder:
        running = Cluster(Path(found).resolve().parent, Path(folder))
        try:
            running.start()
            yield running
        finally:
            running.stop("immediate")


@pytest.fixture(scope="session")
def postgres():
    with cluster() as running:
        yield running


@pytest.fixture
def postgres_url(postgres):
    """An empty database. A test may leave the cluster stopped."""
    with postgres.database() as url:
        yield url
