"""A PostgreSQL server of one's own, on a free local port, and psql to look into it with."""

import csv
import io
import os
import shutil
import socket
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

PASSWORD = "zq0x/p@ss#w:rd"


def programs():
    """The folder with initdb, which Debian keeps off the PATH."""
    debian = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"))
    return Path(debian[-1] if debian else shutil.which("initdb") or "/usr/lib/postgresql/VERSION/bin/initdb").parent


class Server:
    def __init__(self, port):
        self.port = port
        self.address = f"postgresql://steward@127.0.0.1:{port}/postgres"
        self.with_password = self.address.replace("steward", f"steward:{PASSWORD}")

    def sql(self, statements):
        """The rows of the result, as text."""
        command = ["psql", self.address, "--no-psqlrc", "--quiet", "--csv", "--tuples-only", "-v", "ON_ERROR_STOP=1"]
        command[0] = programs() / "psql" if (programs() / "psql").exists() else "psql"
        environment = os.environ | {"PGPASSWORD": PASSWORD, "PGCLIENTENCODING": "UTF8", "PGTZ": "UTC"}
        done = subprocess.run(command, input=statements, capture_output=True, encoding="utf-8", env=environment)
        assert not done.returncode, done.stderr
        return list(csv.reader(io.StringIO(done.stdout)))


@contextmanager
def running_server():
    user = {"user": "nobody"} if os.geteuid() == 0 else {}  # PostgreSQL refuses to run as root
    with tempfile.TemporaryDirectory() as folder, socket.socket() as free:
        free.bind(("127.0.0.1", 0))
        port = free.getsockname()[1]
        free.close()
        Path(folder, "password").write_text(PASSWORD)
        if user:
            shutil.chown(folder, "nobody")

        def run(program, *arguments):
            command = [programs() / program, "--pgdata", "data", *arguments]
            subprocess.run(command, cwd=folder, check=True, stdout=subprocess.DEVNULL, **user)

        run(
            "initdb",
            "--username=steward",
            "--pwfile=password",
            "--auth=scram-sha-256",
            "--no-sync",
            "--no-locale",
            "-E",
            "UTF8",
        )
        settings = f"-p {port} -c listen_addresses=127.0.0.1 -c unix_socket_directories='' -c fsync=off"
        run("pg_ctl", "--log=log", "--options", settings, "--wait", "start")
        try:
            yield Server(port)
        finally:
            run("pg_ctl", "--mode=immediate", "stop")
