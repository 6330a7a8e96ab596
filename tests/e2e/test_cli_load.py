"""`isotrope load` reads what NumPy and json write, and a bad file changes nothing."""

import json
import subprocess

import numpy as np
import pytest

from support.files import npy, refusal, stored, stored_matrix, writer
from support.paths import BIN


@pytest.fixture
def write(tmp_path):
    return writer(tmp_path)


@pytest.mark.parametrize("order", ["C", "F"])
@pytest.mark.parametrize("dtype", ["<f2", ">f2", "<f4", ">f4", "<f8", ">f8"])
def test_npy_in_every_layout(cli, name, write, rng, dtype, order):
    matrix = rng.normal(size=(9, 7)).astype(dtype, order=order)
    cli("load", name, write("m.npy", npy(matrix)))
    np.testing.assert_array_equal(stored_matrix(cli, name), matrix.astype(np.float32))


@pytest.mark.parametrize("order", ["C", "F"])
def test_npy_longer_than_a_block_and_a_batch(cli, name, write, rng, order):
    matrix = rng.normal(size=(9000, 100)).astype(np.float64, order=order)
    cli("load", name, write("m.npy", npy(matrix, version=(2, 0))))
    np.testing.assert_array_equal(stored_matrix(cli, name), matrix.astype(np.float32))


def test_every_finite_float16(cli, name, write):
    values = np.arange(2**16, dtype=np.uint16).view(np.float16)
    matrix = values[np.isfinite(values)].reshape(-1, 64)
    cli("load", name, write("m.npy", npy(matrix)))
    np.testing.assert_array_equal(stored_matrix(cli, name), matrix.astype(np.float32))


def test_a_flat_array_is_one_row(cli, name, write):
    cli("load", name, write("m.npy", npy([1.0, 2.0, 3.0])))
    assert stored_matrix(cli, name).tolist() == [[1, 2, 3]]


def test_jsonl_as_people_write_it(cli, name, write):
    lines = [
        '\ufeff{"ID": "a", "Vector": [1, 2.5e0], "TEXT": "caf\\u00e9\\n"}',
        "  ",
        '{"_id": 18446744073709551617, "embedding": [3, 4], "n": 9007199254740993, "t": [{}]}',
        '{"_id": "kept", "id": -7, "vector": [5, 6], "text": null, "content": "also kept"}',
        "[7, 8]",
    ]
    cli("load", name, write("r.jsonl", "\r\n".join(lines)))
    assert {i: (r["vector"], r["text"], r["payload"]) for i, r in stored(cli, name).items()} == {
        "a": ([1, 2.5], "café\n", {}),
        "18446744073709551617": ([3, 4], "", {"n": 9007199254740993, "t": [{}]}),
        "-7": ([5, 6], "", {"_id": "kept", "content": "also kept"}),
        "3": ([7, 8], "", {}),
    }


def test_records_describe_the_rows_of_a_matrix(cli, name, write):
    matrix = write("m.npy", npy(np.eye(2)))
    first = '{"id": "x", "text": "first", "page": 1}\n'
    assert "more vectors" in refusal(cli, name, matrix, "--records", write("r.jsonl", first))
    assert "r.jsonl:3" in refusal(cli, name, matrix, "--records", write("r.jsonl", "{}\n" * 3))

    cli("load", name, matrix, "--records", write("r.jsonl", first + '{"id": "y"}'))
    assert list(stored(cli, name).values()) == [
        {"id": "x", "vector": [1, 0], "text": "first", "payload": {"page": 1}},
        {"id": "y", "vector": [0, 1], "text": "", "payload": {}},
    ]


BAD_LINES = {
    "dimension": ('{"vector": [1, 2, 3]}', "dimension 3, but the rows before it have 2"),
    "nan": ('{"vector": [1, NaN]}', "vector[1] is not a finite number: NaN"),
    "infinity": ('{"vector": [-Infinity, 1]}', "vector[0] is not a finite number"),
    "overflow": ('{"vector": [1, 1e39]}', "too large for float32"),
    "zeros": ('{"vector": [0, -0.0]}', "all zeros"),
    "no vector": ('{"id": "b"}', "no vector"),
    "scalar vector": ('{"vector": 1}', "array of numbers"),
    "tiny vector": ('{"vector": [1e-20, 0]}', "length 1e-20"),
    "deep payload": ('{"vector": [1, 2], "p": ' + "[" * 70 + "]" * 70 + "}", "limit of 64"),
    "two vectors": ('{"vector": [1, 2], "Vector": [2, 1]}', "two fields"),
    "empty id": ('{"id": "", "vector": [1, 2]}', "id is empty"),
    "repeated id": ('{"id": "a", "vector": [1, 2]}', '"a" is used by an earlier row'),
    "fractional id": ('{"id": 1.5, "vector": [1, 2]}', "string or an integer"),
    "long id": (json.dumps({"id": "i" * 1025, "vector": [1, 2]}), "id has 1025 bytes"),
    "long text": (json.dumps({"text": "t" * (2**20 + 1), "vector": [1, 2]}), "text has"),
    "long payload": (json.dumps({"p": "t" * 2**20, "vector": [1, 2]}), "payload has"),
    "broken payload": ('{"vector": [1, 2], "p": [tru]}', "JSON"),
    "cut short": ('{"vector": [1, 2', "JSON"),
    "trailing comma": ('{"vector": [1, 2]},', "JSON"),
    "latin-1": ('{"vector": [1, 2], "text": "café"}', "UTF-8"),
}


@pytest.mark.parametrize("case", BAD_LINES)
def test_a_bad_line_is_named_and_creates_nothing(cli, name, write, case):
    line, cause = BAD_LINES[case]
    path = write("r.jsonl", ('{"id": "a", "vector": [1, 2]}\n\n' + line).encode("latin-1"))
    error = refusal(cli, name, path)
    assert "r.jsonl:3: " in error
    assert cause in error
    assert name not in cli("list")


BAD_MATRICES = {
    "truncated": (npy(np.ones((4, 3)))[:-1], "3 of its 4 rows"),
    "truncated header": (npy(np.ones((4, 3)))[:20], "truncated"),
    "two arrays": (npy(np.ones((4, 3))) * 2, "after its array"),
    "not npy": (b"1.0,2.0,3.0\n", "not a .npy file"),
    "pickle": (npy(np.array([{}]), allow_pickle=True), "pickled"),
    "integers": (npy(np.ones((2, 2), "<i8")), "'<i8'"),
    "structured": (npy(np.ones(2, "f4,f4")), "structured"),
    "three axes": (npy(np.ones((2, 3, 4))), "(2, 3, 4)"),
    "no rows": (npy(np.ones((0, 3))), "no rows"),
    "too wide": (npy(np.ones((1, 8193), "f2")), "8193"),
    "nan": (npy(np.array([[1, 2], [3, np.nan]], "f2")), "row 1: vector[1] is NaN"),
    "infinity": (npy(np.array([[np.inf, 2]], "f2")), "row 0: vector[0] is infinite"),
    "overflow": (npy([[1, 1e300]]), "too large for float32"),
}


@pytest.mark.parametrize("case", BAD_MATRICES)
def test_a_bad_matrix_is_explained_and_creates_nothing(cli, name, write, case):
    content, cause = BAD_MATRICES[case]
    error = refusal(cli, name, write("m.npy", content))
    assert "m.npy" in error
    assert cause in error
    assert name not in cli("list")


def test_paths_that_cannot_be_loaded(cli, name, write, tmp_path):
    assert "No such file" in refusal(cli, name, tmp_path / "absent.npy")
    assert "directory" in refusal(cli, name, tmp_path)
    assert "the formats are npy" in refusal(cli, name, write("v.xlsx", "1,2\n"))
    assert "unpack" in refusal(cli, name, write("v.jsonl.gz", ""))
    assert "not a pipe" in refusal(cli, name, "/dev/stdin", input="[1, 2]\n")


def test_another_dimension_is_refused_with_both(cli, name, write):
    cli("load", name, write("m.npy", npy(np.eye(3))))
    error = refusal(cli, name, write("m.npy", npy(np.eye(5))))
    assert f"dimension 5, but collection {name} has 3" in error


def test_made_up_ids_never_overwrite_another_vector(cli, name, write, rng):
    matrix = rng.normal(size=(5000, 256)).astype(np.float32)
    # The only clash is in the last batch, so the earlier ones must not have been written.
    clash = write("r.jsonl", json.dumps({"id": 4999, "vector": [1] * 256}))
    path = write("m.npy", npy(matrix))
    cli("load", name, clash)
    assert "--id-prefix" in refusal(cli, name, path)
    assert cli("count", name) == "1\n"

    assert cli.json("load", name, path, "--id-prefix", "m")[0]["inserted"] == 5000
    assert cli.json("load", name, path, "--id-prefix", "m")[0]["unchanged"] == 5000


def test_given_ids_do_overwrite(cli, name, write):
    cli("load", name, write("r.jsonl", '{"id": "a", "vector": [1, 2]}\n[3, 4]'))
    (result,) = cli.json("load", name, write("r.jsonl", '{"id": "a", "vector": [5, 6]}\n[3, 4]'))
    assert (result["replaced"], result["unchanged"]) == (1, 1)


def test_a_killed_load_is_finished_by_running_it_again(cli, api, server, name, write, rng):
    matrix = rng.normal(size=(3000, 2048)).astype(np.float16)
    path = write("m.npy", npy(matrix))
    cli("create", name, "--dimension", 2048)
    with subprocess.Popen(
        [BIN / "isotrope", "--server", server.address, "load", name, path]
    ) as load:
        while load.poll() is None and api.Count(collection=name).count == 0:
            pass
        load.kill()
    (result,) = cli.json("load", name, path)
    assert result["unchanged"] > 0
    assert result["unchanged"] + result["inserted"] == api.Count(collection=name).count == 3000
