"""Copies from the real stores: a PostgreSQL server, and Qdrant's and Chroma's local modes."""

import chromadb
import numpy as np
import psycopg
import pytest
from llama_index.core.schema import TextNode
from llama_index.core.vector_stores import VectorStoreQuery
from llama_index.core.vector_stores.utils import node_to_metadata_dict
from psycopg.types.json import Jsonb
from qdrant_client import QdrantClient, models

import isotrope
from isotrope import migrate
from isotrope.llama_index import IsotropeVectorStore

COUNT = 25
VECTORS = np.random.default_rng(0).normal(size=(COUNT, 6)).astype(np.float32)
TEXTS = [f"text '{n}' 北京" for n in range(COUNT)]
PAYLOADS = [{"big": 2**60 + n, "odd": n % 2 == 1} for n in range(COUNT)]


@pytest.fixture(autouse=True)
def _small_pages(monkeypatch):
    monkeypatch.setattr(migrate, "_PAGE_ROWS", 10)


def assert_copied(collection, payloads=PAYLOADS):
    records = collection.get(range(COUNT), with_vector=True)
    assert (collection.count(), records.texts, records.payloads) == (COUNT, TEXTS, payloads)
    np.testing.assert_array_equal(records.vectors, VECTORS)


@pytest.fixture(scope="module")
def postgres(postgres_uri):
    with psycopg.connect(postgres_uri) as connection:
        connection.execute("CREATE EXTENSION vector")
        yield connection


def test_pgvector(postgres, collection):
    table = '"my ""docs""; %s"'
    columns = "id bigint, embedding vector(6), body text, shelf int, meta jsonb"
    postgres.execute(f"CREATE TABLE {table} ({columns})")
    rows = [(n, str(VECTORS[n].tolist()), TEXTS[n], 1, Jsonb(PAYLOADS[n])) for n in range(COUNT)]
    rows += [(98, None, "not embedded yet", 1, None), (99, rows[0][1], "another shelf", 2, None)]
    insert = f"INSERT INTO {table.replace('%', '%%')} VALUES (%s, %s, %s, %s, %s)"
    postgres.cursor().executemany(insert, rows)

    source = (postgres, 'public.my "docs"; %s', collection)
    with pytest.raises(isotrope.InvalidArgumentError, match="no 'text'"):
        migrate.copy_from_pgvector(*source, text_column="text")
    for _ in range(2):
        copied = migrate.copy_from_pgvector(
            *source, text_column="body", metadata_column="meta", where={"shelf": 1}
        )
        assert copied == (COUNT, 1)
        assert_copied(collection, [payload | {"shelf": 1} for payload in PAYLOADS])


def test_pgvector_halves_and_other_columns(postgres, collection):
    postgres.execute(
        "CREATE TABLE halves AS SELECT 'a' AS key, '[0.5,2]'::halfvec AS v, "
        "date '2020-01-02' AS day, ARRAY['x'] AS tags"
    )
    migrate.copy_from_pgvector(postgres, "halves", collection, id_column="key", vector_column="v")
    (record,) = collection.get("a", with_vector=True)
    assert (list(record.vector), record.payload) == ([0.5, 2], {"day": "2020-01-02", "tags": ["x"]})


@pytest.mark.parametrize("vector_name", [None, "body"])
def test_qdrant(collection, vector_name):
    qdrant = QdrantClient(":memory:")
    space = models.VectorParams(size=6, distance=models.Distance.DOT)
    qdrant.create_collection("docs", {"body": space, "title": space} if vector_name else space)
    points = [
        models.PointStruct(
            id=n,
            vector={"body": row, "title": row[::-1]} if vector_name else row,
            payload={"page_content": TEXTS[n], "metadata": PAYLOADS[n]},
        )
        for n, row in enumerate(VECTORS.tolist())
    ]
    qdrant.upsert("docs", points)
    if vector_name:
        with pytest.raises(isotrope.InvalidArgumentError, match=r"body.*title"):
            migrate.copy_from_qdrant(qdrant, "docs", collection)
    fields = {"text_field": "page_content", "metadata_field": "metadata"}
    migrate.copy_from_qdrant(qdrant, "docs", collection, vector_name=vector_name, **fields)
    assert_copied(collection)


def qdrant_with(*payloads):
    qdrant = QdrantClient(":memory:")
    qdrant.create_collection("docs", models.VectorParams(size=2, distance=models.Distance.DOT))
    points = [models.PointStruct(id=n, vector=[1, n], payload=p) for n, p in enumerate(payloads)]
    qdrant.upsert("docs", points)
    return qdrant


@pytest.mark.parametrize(
    ("payload", "text_field", "expected"),
    [
        ({"page_content": "t", "n": 1}, None, ("t", {"n": 1})),
        ({"document": 3, "metadata": {"Text": "t"}}, None, ("t", None)),
        ({"about": {"body": "t"}}, "about.body", ("t", None)),
        ({"text": "t"}, "", ("", None)),
    ],
)
def test_the_text_is_found(collection, payload, text_field, expected):
    migrate.copy_from_qdrant(qdrant_with(payload), "docs", collection, text_field=text_field)
    (record,) = collection.get(0)
    assert (record.text, record.payload) == (expected[0], expected[1] or payload)


def test_llama_index_nodes_keep_their_text_and_id(collection):
    nodes = [TextNode(id_=str(n), text=text) for n, text in enumerate(["lynx", "otter"])]
    migrate.copy_from_qdrant(qdrant_with(*map(node_to_metadata_dict, nodes)), "docs", collection)
    assert collection.search(text="otter").ids == ["1"]
    query = VectorStoreQuery([1, 0], 2, node_ids=["1"])
    assert IsotropeVectorStore(collection).query(query).ids == ["1"]


def test_chroma(collection):
    chroma = chromadb.EphemeralClient(chromadb.Settings(anonymized_telemetry=False))
    source = chroma.create_collection("docs", embedding_function=None)
    source.add(list(map(str, range(COUNT))), VECTORS, PAYLOADS, TEXTS)
    assert migrate.copy_from_chroma(source, collection) == (COUNT, 0)
    assert_copied(collection)
