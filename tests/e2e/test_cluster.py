"""Nodes on one PostgreSQL act as one server. test_shards.py compares their answers with one's."""

import shlex
import subprocess
from concurrent.futures import ThreadPoolExecutor

import grpc
import pytest

from support.client import Api, Collection, eventually, fails, ids_of, scored_hits
from support.cluster import free_addresses
from support.data import cone
from support.programs import Cli, Server, refusal
from support.stubs import pb


def test_every_node_sees_a_write_at_once(start_cluster, rng):
    cluster = start_cluster(2, 2)
    apis = [Api(node) for node in cluster.nodes]
    vectors = cone(rng, 40, 8)
    for turn, vector in enumerate(vectors):
        writer, reader = apis[turn % 4], apis[(turn + 1 + turn // 4) % 4]
        name = f"docs{turn // 8}"
        if turn % 8 == 0:
            writer.CreateCollection(collection=name, dimension=8)
            reader.SetAlias(alias="current", collection=name)
        Collection(writer, "current").upsert([vector], [turn])
        found = Collection(reader, "current").search_one(vector, k=100)
        assert sorted(map(int, ids_of(found))) == list(range(turn - turn % 8, turn + 1))
    apis[0].DropCollection(collection="docs0")
    with fails("NOT_FOUND"):
        apis[3].Count(collection="docs0")


def test_writers_on_all_nodes_get_one_order(start_cluster, rng):
    cluster = start_cluster(3)
    name = Api(cluster).create(8).name
    vectors = cone(rng, 30, 8)

    def write(place):
        docs = Collection(Api(cluster.nodes[place]), name)
        return [docs.upsert([vector + place], [i]) for i, vector in enumerate(vectors)]

    with ThreadPoolExecutor(3) as pool:
        replies = [reply for some in pool.map(write, range(3)) for reply in some]
    first = min(reply.revision for reply in replies)
    assert sorted(reply.revision for reply in replies) == list(range(first, first + 90))
    assert sum(reply.inserted for reply in replies) == 30


def test_a_label_does_not_move_while_a_shard_cannot_serve(start_cluster, rng):
    cluster = start_cluster(2)
    vectors = cone(rng, 12_000, 16)
    docs = Api(cluster.nodes[0]).load(vectors)
    version = docs.fit("zca")
    cluster.nodes[1].kill()
    with fails("UNAVAILABLE", "shard 1/2"):
        docs.Promote(version=version, force=True)
    assert docs.DescribeCollection().collection.live_version == 1
    cluster.nodes[1].start()
    docs = Collection(Api(cluster.nodes[1]), docs.name)
    docs.Promote(version=version)
    reply = docs.search(vectors[:20], k=1)
    assert reply.version == int(version)
    assert [ids_of(result) for result in reply.results] == [[str(i)] for i in range(20)]


def test_a_node_saves_its_index_for_the_next_start(start_cluster, rng):
    (node,) = start_cluster(1).nodes
    Api(node).load(cone(rng, 20_000, 8))
    eventually(lambda: list(node.data.rglob("*shard0of1.image*")))


def test_an_experiment_counts_the_searches_of_all_nodes(start_cluster, rng):
    cluster = start_cluster(2)
    docs = Api(cluster).load(cone(rng, 200, 8))
    arms = [{"version": docs.fit("center"), "share": 0.5}]
    docs.StartExperiment(name="test", challengers=arms)
    for key in range(40):
        docs.search(["0"], experiment_key=str(key))
    for node in cluster.nodes:  # Each saves its own counts before it reports.
        report = Api(node).GetExperiment(collection=docs.name, name="test")
    assert sum(arm.queries for arm in report.arms) == 40


def test_a_backup_moves_between_an_embedded_server_and_a_cluster(
    start_server, start_cluster, postgres, tmp_path, rng
):
    embedded = start_server()
    docs = Api(embedded).load(cone(rng, 500, 8))
    docs.Promote(version=docs.fit("zca"))
    expected = scored_hits(docs.search(["0", "1"], exact=True))
    Cli(embedded)("backup", tmp_path / "there")

    uri = postgres.new_database()
    assert start_server("--store", uri, "--restore", tmp_path / "there").stop() == 0
    cluster = start_cluster(2, uri=uri)
    assert scored_hits(Collection(Api(cluster), docs.name).search(["0", "1"])) == expected
    assert "holds" in refusal(tmp_path / "again", "--store", uri, "--restore", tmp_path / "there")

    Cli(cluster)("backup", tmp_path / "back")
    back = Collection(Api(start_server("--restore", tmp_path / "back")), docs.name)
    assert scored_hits(back.search(["0", "1"])) == expected


def test_only_the_clusters_own_nodes_may_ask_for_a_shard(start_cluster):
    ask = Api(start_cluster(1).nodes[0]).channel.unary_stream("/isotrope.peer.v1.PeerService/Ask")
    for metadata in [None, [("x-isotrope-peer", "")], [("x-isotrope-peer", "guess")]]:
        with pytest.raises(grpc.RpcError) as caught:
            list(ask(b"", metadata=metadata))
        assert caught.value.code() == grpc.StatusCode.UNAUTHENTICATED


def test_nodes_call_each_other_by_mutual_tls(start_cluster, tmp_path, rng):
    cert, key = tmp_path / "cert.pem", tmp_path / "key.pem"
    request = shlex.split("openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=node -days 1")
    names = ["-addext", "subjectAltName=IP:127.0.0.1"]
    subprocess.run([*request, *names, "-keyout", key, "-out", cert], check=True)
    cluster = start_cluster(2, 1, "--tls-cert", cert, "--tls-key", key, "--tls-client-ca", cert)
    credentials = grpc.ssl_channel_credentials(*(f.read_bytes() for f in (cert, key, cert)))
    channel = grpc.secure_channel(cluster.address, credentials, [("grpc.enable_http_proxy", 0)])

    def call(service, method, **fields):
        rpc = channel.unary_unary(f"/isotrope.v1.{service}/{method}")
        reply = rpc(getattr(pb, f"{method}Request")(collection="a", **fields).SerializeToString())
        return getattr(pb, f"{method}Response").FromString(reply)

    call("CollectionService", "CreateCollection", dimension=2)
    call("RecordService", "Upsert", records=[{"id": str(i), "vector": [1, i]} for i in range(20)])
    assert len(call("SearchService", "Search", queries=[{"id": "0"}], k=50).results[0].hits) == 19


def test_a_full_shard_refuses_a_write_that_came_by_another(postgres, tmp_path, rng):
    uri, addresses = postgres.new_database(), free_addresses(2)
    place = ["--store", uri, "--peers", ",".join(addresses), "--shard"]
    roomy = Server(tmp_path / "0", *place, "0/2", listen=addresses[0])
    small = Server(tmp_path / "1", *place, "1/2", "--memory", "64MiB", listen=addresses[1])
    try:
        with fails("RESOURCE_EXHAUSTED", "shard 1/2", "memory budget"):
            Api(roomy).load(cone(rng, 100_000, 256))
    finally:
        roomy.kill()
        small.kill()


def test_a_node_does_not_take_over_an_embedded_servers_directory(start_server, postgres):
    embedded = start_server()
    assert embedded.stop() == 0
    assert "embedded" in refusal(embedded.data, "--store", postgres.new_database())


@pytest.mark.parametrize(
    ("mistake", "cause"),
    [("swapped", "node of shard 0/2"), ("other store", "another store")],
)
def test_a_wrong_peer_is_named(postgres, start_server, tmp_path, mistake, cause):
    (own,) = free_addresses(1)
    other = own if mistake == "swapped" else start_server().address
    place = ["--store", postgres.new_database(), "--shard", "0/2", "--peers", f"{own},{other}"]
    node = Server(tmp_path, *place, listen=own)
    try:
        with fails("UNAVAILABLE", "shard 1/2", cause):
            Api(node).create(2).search([[1, 0]])
    finally:
        node.kill()


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["--shard", "2/2"], "I/N"),
        (["--shard", "0/3", "--peers", "a:1,b:1"], "3 addresses"),
        (["--peers", "a:1+b:1"], "IP addresses"),
        (["--peers", "nowhere"], "HOST:PORT"),
        (["--shards", "2"], "excludes"),
        ([], "PostgreSQL"),
    ],
)
def test_bad_settings_are_refused_without_the_password(tmp_path, flags, cause):
    (nobody,) = free_addresses(1)
    line = refusal(tmp_path, "--store", f"postgresql://user:hunter2@{nobody}/db", *flags)
    assert cause in line
    assert "hunter2" not in line
