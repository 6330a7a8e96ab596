"""The demo runs, tidies up after itself, and what it says about its output is true."""

import os
import re
import socket
import subprocess

import pytest

from support.paths import ROOT
from support.programs import PATIENCE_SECONDS

pytestmark = pytest.mark.release_build

RELATED = "search wordnet --queries data/sample/related.jsonl"
UNRELATED = "search wordnet --queries data/sample/unrelated.jsonl"


@pytest.fixture(scope="module")
def scratch(tmp_path_factory):
    return tmp_path_factory.mktemp("demo")


@pytest.fixture(scope="module")
def transcript(scratch):
    return subprocess.check_output(
        ROOT / "scripts" / "demo",
        cwd=scratch,
        env=os.environ | {"TMPDIR": str(scratch)},
        text=True,
        timeout=PATIENCE_SECONDS,
    )


@pytest.fixture(scope="module")
def output_of(transcript):
    """What each `isotrope` command printed, by its arguments."""
    return dict(re.findall(r"^\$ isotrope (.*?)\n(.*?)(?=^\$ |^\n# |\Z)", transcript, re.M | re.S))


def hits(output):
    """The cosine of each hit by its text, best first."""
    rows = re.findall(r"^ *\d+ +n\d+ +\S+ +(\S+) +\S+ +(.*?) *$", output, re.M)
    return {text: float(cosine) for cosine, text in rows}


def test_raw_scores_are_crowded(output_of):
    related, unrelated = (hits(output_of[f"{search} -k 3"]) for search in (RELATED, UNRELATED))
    cosines = [*related.values(), *unrelated.values()]
    assert len(cosines) == 6
    assert 0.75 < min(cosines) < max(cosines) < 0.85


def test_the_tuned_version_passes_the_gate_and_whitening_fails(output_of):
    assert "Gate on set default: pass" in output_of["promote wordnet 2"]
    assert "fails the gate" in output_of["promote wordnet 3"]


def test_the_threshold_empties_only_the_unrelated_question(output_of):
    assert next(iter(hits(output_of[RELATED]))) == "serval"
    assert "No hits" in output_of[UNRELATED]


def test_raw_serves_again_at_the_end(output_of):
    (live,) = (line for line in output_of["versions wordnet"].splitlines() if "live" in line)
    assert "raw" in live


def test_nothing_is_left_behind(transcript, scratch):
    assert list(scratch.iterdir()) == []
    port = int(re.search(r"listening on 127\.0\.0\.1:(\d+)", transcript)[1])
    with pytest.raises(ConnectionRefusedError):
        socket.create_connection(("127.0.0.1", port))
