"""What Helm renders from deploy/helm/isotrope, and real servers run from it. No Kubernetes runs."""

import os
import re
import socket
import ssl
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
import yaml

from support.cluster import free_addresses
from support.http import Http
from support.paths import ROOT
from support.programs import Server, add_key

TOOLS = Path(sys.prefix) / "bin"
CHART = ROOT / "deploy" / "helm" / "isotrope"

INSECURE = "insecure=true"
GUARDED = "keys.secret=the-keys,tls.secret=the-tls"
MUTUAL = f"{GUARDED},tls.mutual=true"
CLUSTER = "store.secret=the-store,shards=2,replicas=3"


def helm(*command, values):
    settings = ",".join(("image=example/isotrope:1", *values))
    return subprocess.run(
        [TOOLS / "helm", *command, CHART, "--namespace", "search", "--set", settings],
        env=os.environ | {"KUBECONFIG": os.devnull},
        capture_output=True,
        text=True,
    )


def render(*values, release="docs"):
    """The objects, by kind and then by name."""
    result = helm("template", release, values=values)
    assert result.returncode == 0, result.stderr
    objects = {}
    for one in filter(None, yaml.safe_load_all(result.stdout)):
        assert objects.setdefault(one["kind"], {}).setdefault(one["metadata"]["name"], one) is one
    return objects


def pods(objects):
    workloads = objects.get("Deployment", {}) | objects.get("StatefulSet", {})
    return {name: workload["spec"]["template"] for name, workload in workloads.items()}


def selected(objects, labels):
    return {name for name, pod in pods(objects).items() if labels.items() <= labels_of(pod).items()}


def behind(objects, service):
    return selected(objects, objects["Service"][service]["spec"]["selector"])


def labels_of(pod):
    return pod["metadata"]["labels"]


def container_of(pod):
    (container,) = pod["spec"]["containers"]
    return container


def variables_of(pod):
    return {one["name"]: one.get("value") or one["valueFrom"] for one in container_of(pod)["env"]}


@pytest.mark.parametrize("values", [[INSECURE], [MUTUAL, CLUSTER, "spareShards=3"]])
def test_the_chart_passes_lint(values):
    result = helm("lint", "--strict", values=values)
    assert result.returncode == 0, result.stdout


@pytest.mark.parametrize(
    ("values", "cause"),
    [
        ([], "insecure=true"),
        (["keys.secret=the-keys"], "tls.secret"),
        (["tls.secret=the-tls"], "keys.secret"),
        (["insecure=no"], "boolean"),
        ([INSECURE, "tls.mutual=true"], "tls.mutual needs"),
        ([INSECURE, "image="], "set image"),
        ([INSECURE, "replicas=2"], "need PostgreSQL"),
        ([INSECURE, "shards=2"], "need PostgreSQL"),
        ([INSECURE, "spareShards=2"], "need PostgreSQL"),
        ([INSECURE, CLUSTER, "spareShards=2"], "must differ"),
        ([INSECURE, CLUSTER, "shards=0"], "minimum"),
        ([INSECURE, "store.uri=postgresql://ada:hunter2@db"], "'uri' not allowed"),
        ([INSECURE, "store.secret=postgresql://ada:hunter2@db"], "must name a Secret"),
    ],
)
def test_unsafe_or_mistaken_values_are_refused(values, cause):
    result = helm("template", "docs", values=values)
    assert (result.returncode, result.stdout) == (1, "")
    assert cause in result.stderr
    assert "hunter2" not in result.stderr


def test_the_default_is_one_node_on_a_persistent_volume():
    objects = render(GUARDED)
    assert objects.keys() == {"StatefulSet", "Service"}
    node = objects["StatefulSet"]["docs-isotrope"]["spec"]
    assert node["replicas"] == 1
    assert behind(objects, "docs-isotrope") == {"docs-isotrope"}

    pod, (claim,) = node["template"], node["volumeClaimTemplates"]
    mounts = {mount["mountPath"]: mount["name"] for mount in container_of(pod)["volumeMounts"]}
    assert mounts[variables_of(pod)["ISOTROPE_DATA"]] == claim["metadata"]["name"]
    assert claim["metadata"]["name"] not in {volume["name"] for volume in pod["spec"]["volumes"]}
    assert not {"ISOTROPE_STORE", "ISOTROPE_INSECURE"} & variables_of(pod).keys()


@pytest.mark.parametrize("values", [[GUARDED], [GUARDED, CLUSTER]])
def test_pods_are_confined_and_have_time_to_load_and_to_drain(values):
    for pod in pods(render(*values, "drainSeconds=100,loadSeconds=7201")).values():
        container = container_of(pod)
        assert pod["spec"]["securityContext"]["runAsNonRoot"]
        assert container["securityContext"]["readOnlyRootFilesystem"]
        assert container["resources"]["limits"]["memory"]
        startup = container["startupProbe"]
        assert startup["periodSeconds"] * startup["failureThreshold"] >= 7201
        _, pause = container["lifecycle"]["preStop"]["exec"]["command"]
        assert variables_of(pod)["ISOTROPE_DRAIN_SECONDS"] == "100"
        assert pod["spec"]["terminationGracePeriodSeconds"] > int(pause) + 100 + 3


def test_each_peer_address_leads_to_its_own_shard_of_its_own_set():
    objects = render(GUARDED, CLUSTER, "spareShards=3")
    assert objects.keys() == {"Deployment", "Service", "PodDisruptionBudget"}
    shard_of = {name: variables_of(pod)["ISOTROPE_SHARD"] for name, pod in pods(objects).items()}
    assert sorted(shard_of.values()) == ["0/2", "0/3", "1/2", "1/3", "2/3"]
    for name, pod in pods(objects).items():
        variables, count = variables_of(pod), int(shard_of[name].split("/")[1])
        assert variables["ISOTROPE_STORE"] == {"secretKeyRef": {"name": "the-store", "key": "uri"}}
        services = re.findall(r"([\w-]+)\.search\.svc:50051", variables["ISOTROPE_PEERS"])
        assert all(objects["Service"][one]["spec"]["clusterIP"] == "None" for one in services)
        reached = [shard_of[node] for service in services for node in behind(objects, service)]
        assert reached == [f"{i}/{count}" for i in range(count)]


def test_each_shard_keeps_replicas_through_updates_and_evictions():
    objects = render(GUARDED, CLUSTER)
    assert len(objects["Deployment"]) == 2
    for name, deployment in objects["Deployment"].items():
        spec, budget = deployment["spec"], objects["PodDisruptionBudget"][name]["spec"]
        (spread,) = spec["template"]["spec"]["topologySpreadConstraints"]
        assert spec["replicas"] == 3
        assert spec["strategy"]["rollingUpdate"]["maxUnavailable"] == 0
        assert budget["maxUnavailable"] == 1
        for selector in spec["selector"], budget["selector"], spread["labelSelector"]:
            assert selected(objects, selector["matchLabels"]) == {name}


def test_changing_the_number_of_shards_moves_the_clients_and_restarts_no_node():
    steps = ["shards=2", "shards=2,spareShards=3", "shards=3,spareShards=2", "shards=3"]
    old, both, moved, new = (render(GUARDED, CLUSTER, step) for step in steps)
    assert both["Deployment"] == moved["Deployment"] == old["Deployment"] | new["Deployment"]
    assert behind(both, "docs-isotrope") == old["Deployment"].keys()
    assert behind(moved, "docs-isotrope") == new["Deployment"].keys()


def test_the_longest_release_name_gives_valid_names():
    services = render(INSECURE, CLUSTER, "shards=11", release="a.b" + "c" * 50)["Service"]
    assert len(services) == 12
    assert all(re.fullmatch(r"[a-z][a-z0-9-]{,62}", name) for name in services)


def test_the_notes_list_the_names_that_the_certificate_must_hold():
    values = GUARDED, CLUSTER, "spareShards=3"
    notes = helm("install", "docs", "--dry-run=client", values=values).stdout.split("NOTES:")[1]
    listed = re.findall(r"^  (\S+)$", notes, re.MULTILINE)
    assert sorted(listed) == sorted(f"{name}.search.svc" for name in render(*values)["Service"])


@pytest.fixture
def secrets(tmp_path, postgres):
    """Each Secret is a folder. The certificate is its own authority."""
    for secret in "the-keys", "the-tls", "the-store":
        (tmp_path / secret).mkdir()
    (tmp_path / "the-store/uri").write_text(postgres.new_database())
    tls = tmp_path / "the-tls"
    request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -noenc -subj /CN=isotrope"
    request += " -keyout tls.key -out tls.crt -addext subjectAltName=IP:127.0.0.1"
    subprocess.run([TOOLS / "openssl", *request.split()], cwd=tls, check=True, capture_output=True)
    (tls / "ca.crt").symlink_to("tls.crt")
    key = add_key(tmp_path / "the-keys/keys.txt", "ada", "admin")
    return SimpleNamespace(folder=tmp_path, tls=tls, key=key)


def start_pod(name, pod, addresses, folder):
    """Runs the container's variables, with `addresses` for Services and `folder` for volumes."""
    container = container_of(pod)
    assert not {"command", "args", "envFrom"} & container.keys()
    secrets = {
        one["name"]: one.get("secret", {}).get("secretName") for one in pod["spec"]["volumes"]
    }
    paths = {
        mount["mountPath"]: folder / (secrets.get(mount["name"]) or name)
        for mount in container["volumeMounts"]
    }

    def local(value):
        if isinstance(value, dict):
            return (
                folder / value["secretKeyRef"]["name"] / value["secretKeyRef"]["key"]
            ).read_text()
        value = re.sub(f"^({'|'.join(paths)})", lambda found: str(paths[found[0]]), value)
        return re.sub(r"([\w-]+)\.search\.svc:50051", lambda found: addresses[found[1]], value)

    env = {variable: local(value) for variable, value in variables_of(pod).items()}
    for port, variable in zip(
        container["ports"], ["ISOTROPE_LISTEN", "ISOTROPE_HTTP"], strict=True
    ):
        assert env.pop(variable) == f"0.0.0.0:{port['containerPort']}"
    return Server(env["ISOTROPE_DATA"], "--http", "127.0.0.1:0", listen=addresses[name], env=env)


def probe(server, spec):
    """As the kubelet does: with no key or certificate, and trusting any server."""
    addresses = {"grpc": server.address, "http": server.http_address}
    if "tcpSocket" in spec:
        socket.create_connection(tuple(addresses[spec["tcpSocket"]["port"]].split(":"))).close()
        return
    get = spec["httpGet"]
    tls = ssl._create_unverified_context() if get["scheme"] == "HTTPS" else None
    assert Http(addresses[get["port"]], tls=tls).get(get["path"]).status == 200


@pytest.mark.parametrize(
    "values",
    [[GUARDED], [INSECURE, CLUSTER], [GUARDED, CLUSTER], [MUTUAL, CLUSTER]],
    ids=["embedded", "insecure", "guarded", "mutual"],
)
def test_the_rendered_containers_pass_their_probes_and_search(values, secrets, rng, request):
    templates = pods(render(*values))
    addresses = dict(zip(templates, free_addresses(len(templates)), strict=True))
    servers = []
    for name, pod in templates.items():
        servers.append(start_pod(name, pod, addresses, secrets.folder))
        request.addfinalizer(servers[-1].kill)
        for kind in "startupProbe", "readinessProbe", "livenessProbe":
            probe(servers[-1], container_of(pod)[kind])

    key = tls = None
    if INSECURE not in values:
        key, tls = secrets.key, ssl.create_default_context(cafile=secrets.tls / "ca.crt")
        if MUTUAL in values:
            with pytest.raises((ssl.SSLError, ConnectionError)):
                Http(servers[0].http_address, key, tls).get("/healthz")
            tls.load_cert_chain(secrets.tls / "tls.crt", secrets.tls / "tls.key")
        assert Http(servers[0].http_address, tls=tls).post("ListCollections", {}).status == 401

    rows = rng.normal(size=(100, 8))
    records = [{"id": str(i), "vector": row} for i, row in enumerate(rows.tolist())]
    writer = Http(servers[0].http_address, key, tls)
    writer.CreateCollection(collection="docs", dimension=8)
    revision = writer.Upsert(collection="docs", records=records)["revision"]
    nearest = np.argsort(-rows @ rows[0] / np.linalg.norm(rows, axis=1))[:20]
    queries = [{"vector": rows[0].tolist()}]
    search = {"collection": "docs", "queries": queries, "k": 20, "min_revision": revision}
    for server in servers:
        reply = Http(server.http_address, key, tls).post(
            "Search", search, {"Host": "docs-isotrope.search.svc:8080"}
        )
        assert reply.status == 200, reply.text
        assert [int(hit["id"]) for hit in reply.json["results"][0]["hits"]] == list(nearest)
    assert [server.stop() for server in servers] == [0] * len(servers)
