"""The CLI, and through it the C++ client, on a cluster of two shards."""

import numpy as np
import pytest

from support.client import Api
from support.programs import Cli


@pytest.fixture
def cluster(start_cluster):
    return start_cluster(2)


def test_a_search_without_a_shard_fails_unless_it_may_be_partial(cluster, rng, tmp_path):
    rows, cli = rng.normal(size=(200, 8)).astype(np.float32), Cli(cluster)
    docs = Api(cluster).load(rows)
    np.save(tmp_path / "queries.npy", rows)  # So many that the client splits them.
    search = "search", docs.name, "--queries", tmp_path / "queries.npy"
    whole = cli.json(*search, "--allow-partial", "-k", 200)
    assert all(line["missing_shards"] == [] and len(line["hits"]) == 200 for line in whole)
    assert cli.run(*search, "--allow-partial").stderr == ""

    cluster.nodes[1].kill()
    refused = cli.run(*search)
    assert (refused.returncode, refused.stdout) == (1, "")
    assert refused.stderr.startswith("isotrope: shard 1")

    partial = cli.json(*search, "--allow-partial", "-k", 200)
    left = {hit["id"] for hit in partial[0]["hits"]}
    assert 0 < len(left) < 200
    for before, after in zip(whole, partial, strict=True):
        assert after["missing_shards"] == [1]
        ranked = [hit["id"] for hit in before["hits"] if hit["id"] in left]
        assert [hit["id"] for hit in after["hits"]] == ranked

    warned = cli.run(*search, "--allow-partial")
    assert (warned.returncode, warned.stdout.count("Query ")) == (0, 200)
    assert warned.stderr == "Warning: these hits leave out shard 1, which could not be reached.\n"


def test_jobs_name_their_nodes(cluster, rng):
    docs, cli = Api(cluster).load(rng.normal(size=(200, 8))), Cli(cluster)
    for node in cluster.nodes:
        Cli(node)("fit", docs.name, "center")
    nodes = {job["node"] for job in Cli(cluster.nodes[1]).json("jobs", docs.name)}
    assert len(nodes - {""}) == 2
    assert nodes <= set(cli("jobs", docs.name).split())
