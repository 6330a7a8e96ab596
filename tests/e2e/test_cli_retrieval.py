"""The CLI's side of filters, text, tenants and aliases."""

import json

import pytest

ROWS = [
    {"id": "a1", "vector": [1, 0, 0], "text": "red apple", "doc": "a", "year": 2019},
    {"id": "a2", "vector": [1, 0.01, 0], "text": "green apple", "doc": "a", "year": 2021},
    {"id": "b1", "vector": [1, 1, 0], "text": "red car", "doc": "b", "year": 2022},
    {"id": "c1", "vector": [0, 0, 1], "text": "blue sky", "doc": "c", "year": 2023},
]
RECENT = ["--filter", '{"year": {"$gte": 2021}}']


@pytest.fixture
def write(tmp_path):
    def write(rows):
        (path := tmp_path / "rows.jsonl").write_text("\n".join(map(json.dumps, rows)))
        return path

    return write


@pytest.fixture
def docs(cli, name, write):
    cli("load", name, write(ROWS))
    return name


def ids(lines):
    return [hit["id"] for hit in lines[0]["hits"]]


def test_searches(cli, docs, write):
    query = ["--queries", write([{"vector": [1, 0, 0], "text": "sky"}])]
    assert ids(cli.json("search", docs, *query, *RECENT)) == ["a2", "b1", "c1"]
    assert ids(cli.json("search", docs, *query, "--group-by", "doc", "-k", 2)) == ["a1", "b1"]
    assert ids(cli.json("search", docs, *query, "--diversity", 0.9, "-k", 2)) == ["a1", "c1"]
    assert ids(cli.json("search", docs, *query, "--by", "both", "-k", 2)) == ["c1", "a1"]
    assert ids(cli.json("search", docs, *query, "--by", "text")) == ["c1"]
    assert ids(cli.json("above", docs, *query, "--min-cosine", 0.5)) == ["a1", "a2", "b1"]
    assert ids(cli.json("search", docs, "--by", "text", "--queries", write([{"text": "car"}]))) == [
        "b1"
    ]
    (line,) = cli.json("search", docs, "--text", "red", "--fields", "year", *RECENT)
    assert [(hit["id"], hit["payload"]) for hit in line["hits"]] == [("b1", {"year": 2022})]
    assert cli("search", docs, "--text", "red").splitlines()[1].split() == [
        "#",
        "ID",
        "BM25",
        "TEXT",
    ]
    assert [
        (pair["first"], pair["second"])
        for pair in cli.json("duplicates", docs, "--min-cosine", 0.99)
    ] == [("a1", "a2")]


def test_changes(cli, docs, write):
    assert cli.json("stats", docs, *RECENT)[0]["count"] == 3
    assert cli("update", docs, '{"year": 2030}', "a1") == "Updated 1 record.\n"
    assert cli("count", docs, *RECENT) == "4\n"
    cli(
        "replace",
        docs,
        write([{"id": "a3", "vector": [0, 1, 0], "doc": "a"}]),
        "--filter",
        '{"doc": "a"}',
    )
    assert "--all" in cli.run("delete", docs).stderr
    cli("delete", docs, *RECENT)
    assert [record["id"] for record in cli.json("scroll", docs)] == ["a3"]


def test_tenants_aliases_and_comparing_collections(cli, docs, write):
    other = f"{docs}-2"
    cli("load", other, write([row | {"vector": row["vector"][::-1]} for row in ROWS]))
    lines = cli.json("eval", docs, "--label-field", "doc", "--collection", other)
    assert [(line["collection"], line["figures"]["ndcg"]) for line in lines] == [
        ("", 1),
        (other, 1),
    ]

    cli("create", tenants := f"{docs}-3", "--dimension", 3, "--tenant-field", "doc")
    cli("load", tenants, write(ROWS))
    cli("alias", alias := f"{docs}-alias", docs)
    cli("alias", alias, tenants, "--reason", "split by document")
    assert "split by document" in cli("aliases")
    assert ids(cli.json("search", alias, "--id", "a1", "--tenant", "a")) == ["a2"]
    assert cli.json("rollback-alias", alias)[0]["collection"] == docs
    cli("delete-alias", alias)
