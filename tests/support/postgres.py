"""A private PostgreSQL cluster on loopback."""

import itertools
import os
import shutil
import subprocess
import tempfile
from pathlib import Path

from .server import free_port

PASSWORD = "hush-4711"


def find_programs():
    on_path = shutil.which("initdb")
    found = [Path(on_path)] if on_path else sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"))
    return found[-1].parent if found else None


class Cluster:
    def __init__(self, programs, fsync=False):
        self._programs = programs
        self._fsync = fsync
        self._folder = Path(tempfile.mkdtemp(prefix="sitevec-pg-"))
        self._names = itertools.count()
        self.port = free_port()
        # PostgreSQL refuses to run as root.
        self._user = "nobody" if os.geteuid() == 0 else None
        (self._folder / "password").write_text(PASSWORD)
        if self._user:
            shutil.chown(self._folder, self._user)
        self._run(
            "initdb",
            "-U",
            "sitevec",
            "-A",
            "scram-sha-256",
            "--pwfile=password",
            "-E",
            "UTF8",
            "--no-locale",
            "-N",
        )
        self.start()

    def _run(self, program, *arguments):
        command = [self._programs / program, "-D", "data", *arguments]
        subprocess.run(command, cwd=self._folder, user=self._user, check=True, capture_output=True)

    def start(self):
        options = f"-p {self.port} -h 127.0.0.1 -k '' -c fsync={self._fsync}"
        self._run("pg_ctl", "-w", "-l", "log", "-o", options, "start")

    def stop(self):
        self._run("pg_ctl", "-w", "-m", "immediate", "stop")

    def url(self, database):
        return f"postgresql://sitevec:{PASSWORD}@127.0.0.1:{self.port}/{database}"

    def new_database(self):
        import psycopg

        name = f"store{next(self._names)}"
        with psycopg.connect(self.url("postgres"), autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name}")
        return self.url(name)

    def close(self):
        self.stop()
        shutil.rmtree(self._folder)
