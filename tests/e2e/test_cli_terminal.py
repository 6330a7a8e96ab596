"""How the CLI behaves as a program: help, failures, the environment, terminals and Ctrl-C."""

import json
import os
import pty
import re
import shlex
import signal
import socket
import subprocess

import numpy as np
import pytest

from support.paths import BIN
from support.programs import PATIENCE_SECONDS


def isotrope(*args, **environment):
    return subprocess.run(
        [BIN / "isotrope", *args],
        capture_output=True,
        text=True,
        timeout=PATIENCE_SECONDS,
        env=os.environ | environment,
    )


@pytest.fixture
def dead_address():
    """A port that is ours, and refuses connections."""
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        yield f"127.0.0.1:{reserved.getsockname()[1]}"


def test_every_example_in_the_help_parses(start_server, tmp_path, monkeypatch):
    address = start_server().address
    monkeypatch.chdir(tmp_path)
    commands = re.findall(r"^  ([a-z-]+) {3,}[A-Z]", isotrope("--help").stdout, re.MULTILINE)
    assert {"load", "fit", "search", "cancel"} <= set(commands)
    examples = []
    for command in commands:
        found = re.findall(r"^  isotrope ([^>\n]+)", isotrope(command, "--help").stdout, re.M)
        assert found, f"{command} has no example"
        examples += found
    for example in examples:
        result = isotrope(*shlex.split(example), ISOTROPE_SERVER=address)
        assert result.returncode in (0, 1), result.stderr  # A usage error would be 2.


def test_version():
    assert re.fullmatch(r"isotrope \d+\.\d+\.\d+\n", isotrope("--version").stdout)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("serach docs", "serach"),
        ("--json", "command"),
        ("info", "COLLECTION"),
        ("info docs --version 2", "--version"),
        ("info absent", "absent"),
        ("info caf\udce9", "UTF-8"),
        ("search docs", "--queries FILE, --id"),
        ("search docs --id a -k -1", "-k"),
        ("threshold docs --z 1 --cosine 0.5", "one of"),
        ("threshold docs --queries q.npy", "--off-topic"),
    ],
)
def test_a_failure_is_one_line_with_the_cause(cli, arguments, cause):
    result = cli.run(*arguments.split())
    assert result.returncode != 0
    assert (result.stdout, result.stderr.count("\n")) == ("", 1)
    assert cause in result.stderr


def test_a_dead_server_is_named(dead_address):
    result = isotrope("list", "--server", dead_address)
    assert (result.returncode, result.stderr.count("\n")) == (1, 1)
    assert dead_address in result.stderr


def test_the_environment_names_the_server_and_loopback_skips_the_proxy(server, name, dead_address):
    environment = {"http_proxy": f"http://{dead_address}", "no_proxy": ""}
    command = ["create", name, "--dimension", "2", "--json"]
    result = isotrope(*command, ISOTROPE_SERVER=server.address, **environment)
    assert json.loads(result.stdout)["name"] == name


def test_stored_text_cannot_command_the_terminal(cli, name, tmp_path):
    text = "\x1b[2Jtwo\nlines"
    path = tmp_path / "r.jsonl"
    path.write_text(json.dumps({"id": "a\tb", "vector": [1, 2], "text": text}))
    cli("load", name, path)
    for command in [["scroll", name], ["search", name, "--queries", path]]:
        assert re.search(r"a\\tb .*\\x1b\[2Jtwo\\nlines\n", cli(*command))
    (hit,) = cli.json("search", name, "--queries", path)[0]["hits"]
    assert (hit["text"], hit["z"]) == (text, None)


def test_progress_needs_a_terminal_and_ctrl_c_cancels_a_fit(cli, server, name, tmp_path, rng):
    np.save(tmp_path / "m.npy", rng.normal(size=(6000, 768)).astype(np.float32))
    assert cli.run("load", name, tmp_path / "m.npy").stderr == ""

    screen, terminal = pty.openpty()
    # Building this graph takes seconds, so the job is still running at the first progress bar.
    fit = [BIN / "isotrope", "--server", server.address, "fit", name, "zca", "--index", "HNSW64"]
    with subprocess.Popen(fit, stderr=terminal) as process:
        os.close(terminal)
        assert b"%" in os.read(screen, 1000)
        process.send_signal(signal.SIGINT)
        assert process.wait(PATIENCE_SECONDS) == 1
    os.close(screen)
    assert [job["state"] for job in cli.json("jobs", name)] == ["cancelled"]
    assert len(cli.json("versions", name)) == 1
