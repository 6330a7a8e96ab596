"""deploy/ and `./run serve --sample` use only what the server has."""

import os
import re
import subprocess
import urllib.request
from types import SimpleNamespace

import pytest

from support.client import Api, Collection
from support.paths import BIN, ROOT
from support.programs import PATIENCE_SECONDS

DEPLOYED = "".join(path.read_text() for path in (ROOT / "deploy").rglob("*") if path.is_file())


@pytest.fixture(scope="module")
def sample(tmp_path_factory):
    scratch = tmp_path_factory.mktemp("sample")
    command = [
        ROOT / "scripts" / "serve-sample",
        "--listen",
        "127.0.0.1:0",
        "--http",
        "127.0.0.1:0",
    ]
    environment = os.environ | {"TMPDIR": str(scratch)}
    with subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, text=True) as process:
        try:
            address = process.stdout.readline().split()[-1]
            url = re.search(r"http://[\d.:]+/", process.stdout.readline())[0]
            yield SimpleNamespace(address=address, url=url)
        finally:
            process.terminate()
    assert list(scratch.iterdir()) == []


def test_the_sample_has_one_of_everything(sample):
    docs = Collection(Api(sample), "wordnet")
    assert [list(one.labels) for one in docs.ListVersions().versions] == [[], ["live"], []]
    assert docs.Count().count == 4978
    assert len(docs.ListEvaluationSets().sets) == 1
    assert all(arm.queries > 30 for arm in docs.GetExperiment(name="simulated-callers").arms)


def test_the_alerts_and_the_dashboard_name_real_metrics(sample):
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with opener.open(sample.url + "metrics", timeout=PATIENCE_SECONDS) as reply:
        served = set(re.findall(r"^isotrope_\w+", reply.read().decode(), re.MULTILINE))
    assert set(re.findall(r"isotrope_\w+", DEPLOYED)) - served == set()


def test_the_deployed_variables_are_real_settings():
    flags = re.findall(r"--[a-z-]+", subprocess.getoutput(f"'{BIN}/isotrope-server' --help"))
    variables = re.findall(r"ISOTROPE_(\w+)", DEPLOYED)
    assert {"--" + name.lower().replace("_", "-") for name in variables} - set(flags) == set()
