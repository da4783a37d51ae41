"""Runs a PostgreSQL server on a free loopback port, for the benchmarks and the tests."""

import os
import shutil
import subprocess
import tempfile
from itertools import count
from pathlib import Path
from typing import Self

import psycopg

from benchmarks.stack import free_ports


def find_initdb() -> str | None:
    folders = [*map(str, Path("/usr/lib/postgresql").glob("*/bin")), *os.get_exec_path()]
    return shutil.which("initdb", path=os.pathsep.join(folders))


class Postgres:
    def __init__(self, initdb: str) -> None:
        self._initdb, self._port, self._numbers = Path(initdb).resolve(), free_ports(1), count()
        # It refuses to run as root.
        self._user = "postgres" if os.geteuid() == 0 else None
        self._folder = tempfile.TemporaryDirectory()

    def __enter__(self) -> Self:
        if self._user:
            shutil.chown(self._folder.name, self._user)
        self._run("initdb", "-U", "test", "-A", "trust", "-E", "UTF8", "--no-sync")
        self.start()
        return self

    def __exit__(self, *_: object) -> None:
        with self._folder:
            self.crash()

    def start(self) -> None:
        self._run("pg_ctl", "-l", "log", "-o", f"-p {self._port} -h 127.0.0.1 -k ''", "start")

    def crash(self) -> None:
        """End it with no checkpoint, so that it must recover from its log."""
        self._run("pg_ctl", "-m", "immediate", "stop")

    def new_database(self) -> str:
        """The URL of a new, empty database."""
        server, name = f"postgresql://test@127.0.0.1:{self._port}", f"test{next(self._numbers)}"
        with psycopg.connect(f"{server}/postgres", autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name}")
        return f"{server}/{name}"

    def _run(self, program: str, *arguments: str) -> None:
        command = [self._initdb.with_name(program), "-D", "data", *arguments]
        subprocess.run(
            command, cwd=self._folder.name, user=self._user, check=True, capture_output=True
        )
