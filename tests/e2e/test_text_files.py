"""JSON, CSV, TSV and word vectors load as they are really saved, or are refused with the cause."""

import base64
import csv
import io
import json

import numpy as np
import pytest

from support.files import loaded, npy, refusal, saved_otherwise, stored_matrix, writer

A, B = [0.5, -1.25, 2], [3.5, 0.25, -4.5]
BARE = {"0": (A, "", {}), "1": (B, "", {})}
NAMED = {"a": (A, "", {}), "b": (B, "", {})}
ROWS = [{"id": "a", "vector": A}, {"id": "b", "vector": B}]


@pytest.fixture
def write(tmp_path):
    return writer(tmp_path)


def response(*vectors):
    data = [{"object": "embedding", "index": i, "embedding": v} for i, v in enumerate(vectors)]
    return {"object": "list", "data": data, "model": "m", "usage": {"total_tokens": 2}}


def batch_line(custom_id, body):
    return {"id": "req", "custom_id": custom_id, "response": {"body": body}, "error": None}


def lines(*values):
    return "".join(json.dumps(value) + "\n" for value in values)


def table(rows, **dialect):
    text = io.StringIO()
    csv.writer(text, lineterminator="\n", **dialect).writerows(rows)
    return text.getvalue()


def packed(vector):
    return base64.b64encode(np.array(vector, "<f4").tobytes()).decode()


GOOD = {
    "list.json": (json.dumps(ROWS, indent=1), NAMED),
    "lines.json": (lines(*ROWS), NAMED),
    "matrix.json": (json.dumps([A, B]), BARE),
    "map.json": (json.dumps({"a": A, "b": B}, indent=1), NAMED),
    "vocabulary.json": (
        json.dumps({"id": A, "vector": B}),
        {"id": (A, "", {}), "vector": (B, "", {})},
    ),
    "map-of-records.json": (json.dumps({"a": {"emb": A}, "b": {"emb": B}}), NAMED),
    "one-record.json": (json.dumps({"vector": A, "n": 1}, indent=1), {"0": (A, "", {"n": 1})}),
    "wrapped.json": (json.dumps({"vectors": ROWS, "namespace": "x"}), NAMED),
    "ollama.json": (json.dumps({"model": "m", "embeddings": [A, B]}), BARE),
    "openai.json": (json.dumps(response(A, B), indent=1), BARE),
    "base64.json": (json.dumps(response(packed(A), packed(B))), BARE),
    "responses.jsonl": (lines(response(A), response(B)), BARE),
    "batch.jsonl": (
        lines(batch_line("a", response(A)), batch_line("b", response(B, A))),
        {"a": (A, "", {}), "b#0": (B, "", {}), "b#1": (A, "", {})},
    ),
    "payload.jsonl": (
        lines({"vector": str(A), "payload": {"id": 7}, "n": '\\"]}'}),
        {"0": (A, "", {"id": 7, "n": '\\"]}'})},
    ),
    "list.csv": (table([["ID", "Embedding"], ["a", A], ["b", B]]), NAMED),
    "semicolons.csv": (table([["id", "vector"], ["a", A], ["b", B]], delimiter=";"), NAMED),
    "unquoted.csv": (f"id,vector\na,{A}\nb,{B}\n", NAMED),
    "unusual-name.csv": (table([["id", "ada"], ["a", A], ["b", B]]), NAMED),
    "numpy.csv": ('id,vec\na,"[ 0.5 -1.25  2. ]"\nb,"{3.5,0.25,-4.5}"\n', NAMED),
    "repr.csv": (table([["vec"], [list(np.float32(A))], [repr(np.float32(B))]]), BARE),
    "pandas.csv": (table([["", 0, 1, 2], [0, *A], [1, *B]]), BARE),
    "pandas-index.csv": (table([["", 0, 1, 2], ["a", *A], ["b", *B]]), NAMED),
    "columns.csv": (table([["d3", "d2", "d1", "id"], [*A[::-1], "a"], [*B[::-1], "b"]]), NAMED),
    "decimal-commas.csv": ("id;x0;x1;x2\na;0,5;-1,25;2\nb;3,5;0,25;-4,5\n", NAMED),
    "bare.csv": (table([A, B]), BARE),
    "bare.tsv": (table([A, B], delimiter="\t"), BARE),
    "savetxt.txt": (table([A, B], delimiter=" "), BARE),
    "glove.txt": (
        table([["a", *A], [".", ".", *B], [",", *A], ["1990", *B]], delimiter=" "),
        {"a": (A, "", {}), ". .": (B, "", {}), ",": (A, "", {}), "1990": (B, "", {})},
    ),
    "word2vec.vec": (table([[2, 3], [0, *A], [1, *B]], delimiter=" "), BARE),
    "unquoted.tsv": (
        '"a\t0.5\t-1.25\t2.0\nb"\t3.5\t0.25\t-4.5\n',
        {'"a': (A, "", {}), 'b"': (B, "", {})},
    ),
}


@pytest.mark.parametrize("file_name", GOOD)
def test_every_layout(cli, name, write, file_name):
    content, expected = GOOD[file_name]
    assert loaded(cli, name, write(file_name, content)) == expected


@pytest.mark.parametrize(
    ("file_name", "separator"),
    [
        ("openai.json", None),
        ("list.csv", ","),
        ("decimal-commas.csv", ";"),
        ("bare.tsv", "\t"),
        ("word2vec.vec", " "),
    ],
)
def test_saved_otherwise_it_is_the_same(cli, name, write, file_name, separator):
    content = GOOD[file_name][0]
    cli("load", name, write(file_name, content))
    for how, variant in saved_otherwise(content, separator):
        (result,) = cli.json("load", name, write(file_name, variant))
        assert (result["rows"], result["unchanged"]) == (2, 2), how


def test_cells_become_typed_payloads(cli, name, write):
    rows = [
        ["id", "text", "zip", "n", "ok", "vector"],
        ["007", 'a "b",\nc', "02134", 9007199254740993, "TRUE", A],
        ["1.0", "12", "90210", "", "false", B],
    ]
    assert loaded(cli, name, write("t.csv", table(rows))) == {
        "007": (A, 'a "b",\nc', {"zip": "02134", "n": 9007199254740993, "ok": True}),
        "1.0": (B, "12", {"zip": "90210", "ok": False}),
    }


@pytest.mark.parametrize("odd_row", [0, 120])
def test_a_columns_type_does_not_depend_on_the_order_of_rows(cli, name, write, odd_row):
    rows = [[i, "02134" if i == odd_row else "90210", i, A] for i in range(121)]
    records = loaded(cli, name, write("t.csv", table([["id", "zip", "n", "vector"], *rows])))
    assert [records[str(i)][2] for i in range(121)] == [{"zip": r[1], "n": r[2]} for r in rows]


@pytest.mark.parametrize(
    ("fields", "flags", "text"),
    [
        ({"metadata": {"year": 2020, "text": "t"}}, [], "t"),
        ({"payload": {"content": "c", "Page_Content": "t"}}, [], "t"),
        ({"payload": {"_node_content": '{"text": "t"}'}}, [], "t"),
        ({"meta": {"text": "t"}}, ["--payload-field", "meta"], "t"),
        ({"document": 7, "metadata": {"text": "t"}}, [], "t"),
        ({"text": "t", "metadata": {"text": "other"}}, [], "t"),
        ({"text": "other", "a": {"b": {"c": "t"}}}, ["--text-field", "a.b.c"], "t"),
        ({"a.b": "t", "a": {"b": "other"}}, ["--text-field", "a.b"], "t"),
        ({"metadata": {"text": "t"}}, ["--text-field", ""], ""),
        ({"author": {"text": "t"}}, [], ""),
    ],
)
def test_text_inside_an_object(cli, name, write, fields, flags, text):
    path = write("t.jsonl", json.dumps({"id": "a", "values": A} | fields))
    assert loaded(cli, name, path, *flags)["a"][1] == text


def test_a_dotted_name_must_be_in_some_row(cli, name, write):
    rows = [["id", "meta", "vector"], ["a", "{}", A], ["b", '{"body":"t"}', B]]
    path = write("t.csv", table(rows))
    assert 'no field is named "meta.bdy"' in refusal(cli, name, path, "--text-field", "meta.bdy")
    records = loaded(cli, name, path, "--text-field", "meta.body")
    assert [text for _, text, _ in records.values()] == ["", "t"]


def test_flags_choose_the_fields(cli, name, write):
    rows = [["key", "id", "body", "x", "y", "z", "meta", "raw"], ["a", 1, "t", *A, '{"k":2}', "r"]]
    flags = "--format csv --id-field KEY --text-field body --vector-field x:z --payload-field meta"
    path = write("t.dat", table(rows))
    assert loaded(cli, name, path, *flags.split(), "--skip-field", "raw") == {
        "a": (A, "t", {"k": 2, "id": 1})
    }
    assert 'no field is named "rwa"' in refusal(cli, name, path, *flags.split(), "--skip-field=rwa")
    path = write("r.jsonl", lines(*ROWS))
    assert 'no field is named "key"' in refusal(cli, name, path, "--id-field", "key")


def test_repeated_words_can_be_texts(cli, name, write):
    path = write("w.txt", table([["a", *A], ["a", *B]], delimiter=" "))
    assert "--id-field ''" in refusal(cli, name, path)
    assert loaded(cli, name, path, "--id-field", "") == {"0": (A, "a", {}), "1": (B, "a", {})}


BAD = {
    "mixed.jsonl": (
        lines(batch_line("a", response(A)), batch_line("b", response([1, 2]))),
        ":2: the vector has dimension 2, but the rows before it have 3",
    ),
    "failed.jsonl": (lines(batch_line("a", {"error": {"message": "too long"}})), "too long"),
    "shuffled.json": (json.dumps(response(A, B)["data"][::-1]), "sort them by index"),
    "parallel.json": (json.dumps({"embeddings": [A, B], "ids": ["a", "b"]}), '"ids" stands beside'),
    "cut.json": (json.dumps(ROWS)[:-1], "truncated"),
    "cut-response.json": (json.dumps(response(A))[:-1], "never closed"),
    "empty.json": ("[]", "no rows"),
    "clash.jsonl": (lines({"vector": A, "n": 1, "payload": {"n": 2}}), '"n" is both'),
    "utf-16.csv": (GOOD["list.csv"][0].encode("utf-16"), "UTF-16"),
    "latin-1.csv": (table([["text", "vec"], ["é", A]]).encode("latin-1"), ":2: not UTF-8"),
    "two-lists.csv": (table([["p", "q"], [A, B]]), '"p", "q"; choose with --vector-field'),
    "unnamed.csv": (table([["x", "y", "z"], A]), "--vector-field"),
    "gap.csv": (table([["d0", "d1", "d3"], A]), 'from "d1" to "d3"'),
    "ids-or-not.csv": (table([[7, *A[:2]], [8, *B[:2]]]), "--id-field 1 or --vector-field 1:3"),
    "header-or-not.csv": (table([[0, 1, 2], A, B]), "a header or a vector"),
    "hole.csv": ("d0,d1,d2\n1,2,3\n1,,3\n", ":3: vector[1] is missing"),
    "bad-first-row.csv": ("1.5,NA,3.5\n1.5,2.5,3.5\n4.5,5.5,6.5\n", ":1: vector[1] is not"),
    "no-first-vector.csv": (table([["a", "None"], ["b", B]]), ":1: vector[0] is not"),
    "total.csv": ("id,d0,d1\na,1,2\nb,3,4\nTotal,4,6\n", ":4: the row is the total"),
    "long-row.csv": (f'id,vec\na,"{A}"\nb,c,"{B}"\n', ":3: the row has 3 columns"),
    "abridged.csv": ("vec\n[0.1 0.2 ... 0.9]\n", "cut short"),
    "empty-id.csv": (table([["id", "vec"], ["a", A], ["", B]]), ":3: the id is empty"),
    "twice.csv": (table([["n", "n", "vec"], [1, 2, A]]), 'two columns are named "n"'),
    "header-only.csv": ("id,vector\n", "no rows"),
    "cut.vec": (
        table([[3, 3], ["a", *A], ["b", *B]], delimiter=" "),
        "states 3 rows, but it has 2",
    ),
}


@pytest.mark.parametrize("file_name", BAD)
def test_a_bad_file_is_explained_and_creates_nothing(cli, api, name, write, file_name):
    content, cause = BAD[file_name]
    error = refusal(cli, name, write(file_name, content))
    assert file_name in error
    assert cause in error
    assert name not in [collection.name for collection in api.ListCollections().collections]


SIDE_FILES = {
    "ids.txt": ("a, b\r\nc\r\n", {"a, b": (A, "", {}), "c": (B, "", {})}),
    "labels.tsv": ('" \n"\n', {'" ': (A, "", {}), '"': (B, "", {})}),
    "ids.csv": ("Id\na\nb\n", NAMED),
    "ids.json": ('["a", "b"]', NAMED),
    "metadata.tsv": (
        "word\tn\nx\t1\ny\t2\n",
        {"0": (A, "", {"word": "x", "n": 1}), "1": (B, "", {"word": "y", "n": 2})},
    ),
    "rows.csv": ("Notes\nid;text\na;x\nb;y\n", {"a": (A, "x", {}), "b": (B, "y", {})}),
}


@pytest.mark.parametrize("file_name", SIDE_FILES)
def test_side_files(cli, name, write, file_name):
    content, expected = SIDE_FILES[file_name]
    matrix = write("openai.json", GOOD["openai.json"][0])
    assert loaded(cli, name, matrix, "--records", write(file_name, content)) == expected


@pytest.mark.parametrize("file_name", ["map.json", "openai.json", "t.csv"])
def test_a_file_longer_than_the_window(cli, name, write, rng, file_name):
    matrix = rng.normal(size=(300, 8)).astype(np.float32)
    rows, padding = matrix.tolist(), " " * 70_000
    content = {
        "map.json": json.dumps(dict(enumerate(rows))).replace("],", f"{padding}],"),
        "openai.json": json.dumps(response(*rows)).replace("},", f"}},{padding}"),
        "t.csv": table([["vector", "text"], *([row, padding + "\nx"] for row in rows)]),
    }[file_name]
    cli("load", name, write(file_name, content), *["--skip-field=text"] * (file_name == "t.csv"))
    np.testing.assert_array_equal(stored_matrix(cli, name), matrix)


def test_a_row_past_the_limit_is_refused(cli, name, write):
    text = "t" * 9 * 2**20
    assert "8 MiB" in refusal(cli, name, write("r.jsonl", lines({"vector": A, "text": text})))
    assert "8 MiB" in refusal(cli, name, write("t.csv", table([["vec", "text"], [A, text]])))


def test_other_commands_read_the_same_formats(cli, name, write):
    cli("load", name, write("m.npy", npy([A, B])))
    path = write("q.csv", GOOD["list.csv"][0])
    answers = cli.json("search", name, "--queries", path, "-k", 1)
    assert [(a["query"], a["hits"][0]["id"]) for a in answers] == [("a", "0"), ("b", "1")]
    assert len(cli.json("search", name, "--queries", "/dev/stdin", input=json.dumps(ROWS))) == 2
