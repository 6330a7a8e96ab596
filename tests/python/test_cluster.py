"""Searches on a cluster of two shards, of which the second has been killed."""

import os
import socket
import subprocess
from contextlib import ExitStack

import numpy as np
import pytest
from langchain_core.embeddings import DeterministicFakeEmbedding
from llama_index.core.vector_stores import VectorStoreQuery

import isotrope
from isotrope import langchain, llama_index
from support import unit, watch

ROWS = unit(np.random.default_rng(0).normal(size=(100, 8)))


@pytest.fixture(scope="module")
def server(postgres_uri, tmp_path_factory):
    """A client of the node that is left."""
    with ExitStack() as stack:
        # Bound but not listening, so that only the nodes can take the ports.
        holders = [stack.enter_context(socket.socket()) for _ in range(2)]
        for holder in holders:
            holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
            holder.bind(("127.0.0.1", 0))
        peers = [f"127.0.0.1:{holder.getsockname()[1]}" for holder in holders]
        for shard, address in enumerate(peers):
            command = [os.environ["ISOTROPE_SERVER_BINARY"], "--listen", address]
            command += [
                "--store",
                postgres_uri,
                "--shard",
                f"{shard}/2",
                "--peers",
                ",".join(peers),
            ]
            command += ["--data", tmp_path_factory.mktemp("node")]
            node = stack.enter_context(subprocess.Popen(command, stdout=subprocess.PIPE, text=True))
            stack.callback(node.kill)
            assert node.stdout.readline() == f"listening on {address}\n"

        client = stack.enter_context(isotrope.Client(peers[0], retries=0))
        client.api_key = None  # The `client` fixture reads it.
        docs = client.collection("docs")
        docs.upsert(range(100), ROWS, ["text"] * 100)
        whole = docs.search(ROWS[0], k=100, allow_partial=True)
        assert (len(whole), whole.missing_shards) == (100, [])
        node.kill()
        node.wait()
        yield client


def test_a_missing_shard_is_an_error_by_default(server):
    with pytest.raises(isotrope.UnavailableError, match=r"^shard 1"):
        server.collection("docs").search(ROWS[0])


def test_a_partial_search_ranks_what_is_left_and_names_what_is_not(client):
    hits = client.collection("docs").search(ROWS[0], k=100, allow_partial=True)
    left = [int(id) for id in hits.ids]
    assert hits.missing_shards == [1]
    assert 0 < len(left) < 100
    assert left == sorted(left, key=lambda row: -ROWS[row] @ ROWS[0])


def test_a_split_batch_names_each_missing_shard_once(client):
    called = watch(client)
    results = client.collection("docs").search_batch(ROWS, k=100, allow_partial=True)
    assert called.count("Search") > 1
    assert results.missing_shards == results[0].missing_shards == results[99].missing_shards == [1]


def test_the_frameworks_pass_the_option_on_and_log_what_is_missing(server, caplog):
    docs = server.collection("docs")
    store = langchain.IsotropeVectorStore(docs, DeterministicFakeEmbedding(size=8))
    assert len(store.as_retriever(k=3, allow_partial=True).invoke("text")) == 3
    query = VectorStoreQuery(ROWS[0].tolist(), similarity_top_k=3)
    assert len(llama_index.IsotropeVectorStore(docs).query(query, allow_partial=True).ids) == 3
    assert caplog.messages == ["a search of docs left out shards [1]"] * 2
