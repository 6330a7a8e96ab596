"""Runs the built server and CLI."""

import json
import select
import subprocess

from support.paths import BIN

# Only ever reached by a hang, so it is far above what anything takes.
PATIENCE_SECONDS = 180


def server_command(data, *flags, listen="127.0.0.1:0"):
    return [BIN / "isotrope-server", "--data", data, "--listen", listen, *map(str, flags)]


def refusal(*args, env=None, **options):
    """The one line with which a server declines to start."""
    command = server_command(*args, **options)
    result = subprocess.run(
        command, capture_output=True, text=True, timeout=PATIENCE_SECONDS, env=env
    )
    assert result.returncode > 0
    assert result.stdout == ""
    (line,) = result.stderr.splitlines()
    return line


def add_key(file, name, role, *collections):
    """The secret of a new key."""
    limit = ["--collections", ",".join(collections)] if collections else []
    command = [BIN / "isotrope-server", "add-key", name, "--role", role, "--keys", file, *limit]
    return subprocess.check_output(command, text=True, timeout=PATIENCE_SECONDS).strip()


class Server:
    """An isotrope-server on a free loopback port. Its log goes to the test's standard error.

    `options` go to subprocess.Popen.
    """

    def __init__(self, data, *flags, listen="127.0.0.1:0", **options):
        self.data = data
        self._options = options
        self._command = server_command(data, *flags, listen=listen)
        self.start()

    def start(self):
        """Returns once it serves. Each start has a new `address`, and `http_address` too."""
        self._process = subprocess.Popen(
            self._command, stdout=subprocess.PIPE, text=True, **self._options
        )
        self.pid = self._process.pid
        ready, _, _ = select.select([self._process.stdout], [], [], PATIENCE_SECONDS)
        line = self._process.stdout.readline() if ready else ""
        if not line.startswith("listening on "):
            self.kill()
            raise RuntimeError(f"the server did not start: it printed {line!r}")
        self.address = line.split()[-1]
        if "--http" in self._command:
            self.http_address = self._process.stdout.readline().removeprefix("http on ").strip()

    def stop(self):
        """Sends SIGTERM and returns the exit status."""
        self._process.terminate()
        try:
            return self._process.wait(PATIENCE_SECONDS)
        finally:
            self.kill()

    def kill(self):
        """Sends SIGKILL."""
        self._process.kill()
        self._process.wait()
        self._process.stdout.close()


class Cli:
    """The `isotrope` program, pointed at one server."""

    def __init__(self, server):
        self._server = server

    def run(self, *args, **options):
        """The finished process, whatever its status. `options` go to subprocess.run."""
        command = [BIN / "isotrope", "--server", self._server.address, *map(str, args)]
        return subprocess.run(
            command, capture_output=True, text=True, timeout=PATIENCE_SECONDS, **options
        )

    def __call__(self, *args, **options):
        """The standard output of a command that must succeed."""
        result = self.run(*args, **options)
        assert result.returncode == 0, result.stderr
        return result.stdout

    def json(self, *args, **options):
        """The parsed lines of a command that must succeed, run with --json."""
        return [json.loads(line) for line in self("--json", *args, **options).split("\n")[:-1]]
