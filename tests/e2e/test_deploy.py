"""deploy/ and `./run serve --sample` use only what the server has."""

import json
import os
import re
import subprocess
import sys
import urllib.request
from pathlib import Path
from types import SimpleNamespace

import pytest

from support.client import Api, Collection
from support.paths import BIN, ROOT
from support.programs import PATIENCE_SECONDS

pytestmark = pytest.mark.release_build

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


def compose(file, **variables):
    command = [Path(sys.prefix) / "bin/docker-compose", "--file", ROOT / "deploy" / file]
    return subprocess.run(
        [*command, "config", "--format", "json"], env=variables, capture_output=True, text=True
    )


@pytest.mark.parametrize(
    ("file", "password"),
    [("compose.yaml", "GRAFANA_PASSWORD"), ("compose.cluster.yaml", "POSTGRES_PASSWORD")],
)
def test_compose_needs_a_password_and_publishes_only_on_loopback(file, password):
    assert f"{password} is missing" in compose(file).stderr
    services = json.loads(compose(file, **{password: "x"}).stdout)["services"].values()
    ports = [port for service in services for port in service.get("ports", [])]
    assert {port["host_ip"] for port in ports} == {"127.0.0.1"}
    assert len({port["published"] for port in ports}) == len(ports)


def test_the_compose_cluster_has_a_node_for_each_peer():
    result = compose("compose.cluster.yaml", POSTGRES_PASSWORD="a@b/c")
    services = json.loads(result.stdout)["services"]
    assert services.pop("postgres")["environment"]["POSTGRES_PASSWORD"] == "a@b/c"
    assert len({node["volumes"][0]["source"] for node in services.values()}) == 2
    for name, node in services.items():
        variables = node["environment"]
        shard = variables["ISOTROPE_PEERS"].split(",").index(f"{name}:50051")
        assert (variables["ISOTROPE_SHARD"], variables["PGPASSWORD"]) == (f"{shard}/2", "a@b/c")
