"""A private server for notebooks and tests."""

import hashlib
import os
import secrets
import shutil
import subprocess
import weakref
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory

from isotrope._connection import Connection
from isotrope._settings import File, Settings, from_environment
from isotrope.client import Client
from isotrope.errors import UnavailableError

# Runs the server, and stops it when its standard input closes, so it outlives no crash of ours.
_TETHER = 'exec 3<&0; { read -r _ <&3; kill 0; } >/dev/null & exec "$@"'


class LocalServer(Client):
    """Starts an isotrope-server on a free loopback port, and is a client of it.

        with isotrope.LocalServer() as client:
            ...

    Only holders of its random `api_key` can use it. It stops on `close`, or when Python ends. Its
    data is discarded unless `data` names a directory.

    The program is `binary`, or $ISOTROPE_SERVER_BINARY, or the one on the PATH.
    """

    def __init__(
        self,
        data: File | None = None,
        *,
        binary: File | None = None,
        flags: Sequence[str] = (),
        timeout: float = 300,
        progress: bool | None = None,
    ) -> None:
        wanted = binary or from_environment("SERVER_BINARY") or "isotrope-server"
        if not (program := shutil.which(wanted)):
            raise FileNotFoundError(
                f"cannot run {wanted}: build it with `./run build`, and put build/bin on the PATH "
                "or set ISOTROPE_SERVER_BINARY"
            )
        with ExitStack() as undo:
            folder = Path(undo.enter_context(TemporaryDirectory(prefix="isotrope-")))
            self.api_key = secrets.token_urlsafe()
            digest = hashlib.sha256(self.api_key.encode()).hexdigest()
            (folder / "keys").write_text(f"local admin sha256:{digest}\n")
            command = [program, "--listen", "127.0.0.1:0", "--keys", str(folder / "keys")]
            command += ["--data", str(data or folder / "data"), *flags]
            server = undo.enter_context(_start(command, folder / "log"))
            undo.callback(server.terminate)  # A forked process may be holding its input open.
            address = _await_address(server, folder / "log")
            self._connection = Connection(Settings(address, self.api_key), timeout, 0, progress)
            undo.callback(self._connection.channel.close)
            # Collections hold the connection, so the server lasts as long as any of them.
            self._stop = weakref.finalize(self._connection, undo.pop_all().close)

    def close(self) -> None:
        """Stops the server, and waits until it has."""
        self._stop()


def _start(command: list[str], log: Path) -> "subprocess.Popen[str]":
    with log.open("w") as errors:
        return subprocess.Popen(
            ["/bin/sh", "-c", _TETHER, "sh", *command],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=errors,
            text=True,
            env={name: os.environ[name] for name in os.environ if not name.startswith("ISOTROPE_")},
            start_new_session=True,  # Interrupting a notebook's cell should not stop it.
        )


def _await_address(server: "subprocess.Popen[str]", log: Path) -> str:
    for line in server.stdout or ():
        if line.startswith("listening on "):
            return line.split()[-1]
    raise UnavailableError(f"the server did not start: {log.read_text().strip()}")
