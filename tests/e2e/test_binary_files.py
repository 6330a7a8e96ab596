"""Parquet, Arrow and fvecs files, as PyArrow and NumPy write them."""

import datetime
import decimal
import shutil
import subprocess
import uuid

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from support.files import loaded, npy, refusal, stored_matrix, writer
from support.paths import BIN


def save(path, columns):
    table = pa.table(columns)
    if path.suffix == ".parquet":
        pq.write_table(table, path, row_group_size=300)
        return path
    options = pa.ipc.IpcWriteOptions(compression="zstd" if path.suffix == ".feather" else None)
    new = pa.ipc.new_stream if path.suffix == ".arrows" else pa.ipc.new_file
    with new(path, table.schema, options=options) as file:
        file.write_table(table, max_chunksize=300)
    return path


def fixed(matrix):
    return pa.FixedSizeListArray.from_arrays(pa.array(matrix.ravel()), matrix.shape[1])


LAYOUTS = {
    "doubles.parquet": lambda m: {"Embedding": m.tolist()},
    "halves.parquet": lambda m: {"vector": fixed(m.astype(np.float16))},
    "columns.parquet": lambda m: {f"dim_{i}": column for i, column in enumerate(m.T)},
    "strings.parquet": lambda m: {"vector": [str(row) for row in m.tolist()]},
    "large.arrow": lambda m: {"ada": pa.array(m.tolist(), pa.large_list(pa.float32()))},
    "tensor.feather": lambda m: {"emb": pa.FixedShapeTensorArray.from_numpy_ndarray(m)},
    "fixed.arrows": lambda m: {"values": fixed(m)},
}


@pytest.mark.parametrize("file_name", LAYOUTS)
def test_every_layout(cli, name, tmp_path, rng, file_name):
    matrix = rng.normal(size=(700, 5)).astype(np.float16).astype(np.float32)
    cli("load", name, save(tmp_path / file_name, LAYOUTS[file_name](matrix)))
    np.testing.assert_array_equal(stored_matrix(cli, name), matrix)


@pytest.mark.parametrize("file_name", ["t.parquet", "t.arrow"])
def test_columns_become_payloads(cli, name, tmp_path, file_name):
    key = uuid.UUID(int=2**100 + 5)
    columns = {
        "id": pa.array([key.bytes], pa.uuid()),
        "vector": pa.array([[1, -2]], pa.list_(pa.int32())),
        "text": pa.array(["北京"], pa.large_string()),
        "big": pa.array([2**64 - 1], pa.uint64()),
        "score": pa.array([0.1], pa.float32()),
        "price": [decimal.Decimal("1.50")],
        "ok": [True],
        "kind": pa.array(["news"]).dictionary_encode(),
        "day": [datetime.date(2020, 2, 29)],
        "time": pa.array([1_600_000_000_123_456_789], pa.timestamp("ns", "Asia/Seoul")),
        "bytes": [b"\xff\x00"],
        "nested": [{"tags": ['a"', None], "n": 1}],
        "map": pa.array([[("k", 2)]], pa.map_(pa.string(), pa.int8())),
        "json": pa.array(['{"a": [1]}'], pa.json_()),
        "nan": [float("nan")],
        "null": [None],
    }
    payload = {
        "big": 2**64 - 1,
        "score": 0.1,
        "price": 1.5,
        "ok": True,
        "kind": "news",
        "day": "2020-02-29",
        "time": "2020-09-13T12:26:40.123456789Z",
        "bytes": "/wA=",
        "nested": {"tags": ['a"', None], "n": 1},
        "map": {"k": 2},
        "json": {"a": [1]},
    }
    path = save(tmp_path / file_name, columns)
    assert loaded(cli, name, path) == {str(key): ([1, -2], "北京", payload)}


def test_parquet_as_a_side_file(cli, name, tmp_path):
    matrix = writer(tmp_path)("m.npy", npy(np.eye(2)))
    side = save(tmp_path / "r.parquet", {"id": [5, 6], "n": [1, None]})
    assert loaded(cli, name, matrix, "--records", side) == {
        "5": ([1, 0], "", {"n": 1}),
        "6": ([0, 1], "", {}),
    }


BAD_SECOND_ROWS = {
    "null": (None, "no vector"),
    "hole": ([1.0, None], "vector[1] is not a finite number: null"),
    "nan": ([float("nan"), 1.0], "vector[0] is NaN"),
    "overflow": ([1.0, 1e300], "vector[1] is too large for float32"),
    "dimension": ([1.0], "the vector has dimension 1, but the rows before it have 2"),
}


@pytest.mark.parametrize("case", BAD_SECOND_ROWS)
def test_a_bad_row_is_named(cli, name, tmp_path, case):
    row, cause = BAD_SECOND_ROWS[case]
    path = save(tmp_path / "t.parquet", {"vector": [[1.0, 2.0], row]})
    assert f"t.parquet, row 1: {cause}" in refusal(cli, name, path)


@pytest.mark.parametrize("file_name", ["t.parquet", "t.arrow", "t.arrows"])
def test_a_truncated_file_creates_nothing(cli, name, tmp_path, rng, file_name):
    path = save(tmp_path / file_name, {"vector": fixed(rng.normal(size=(700, 5)))})
    path.write_bytes(path.read_bytes()[:-1000])
    assert file_name in refusal(cli, name, path)
    assert name not in cli("list")


def test_fvecs(cli, name, tmp_path, rng):
    write = writer(tmp_path)
    matrix = rng.normal(size=(4, 3)).astype("<f4")
    content = b"".join(np.int32(3).tobytes() + row.tobytes() for row in matrix)
    assert "row 3: the file is truncated" in refusal(cli, name, write("m.fvecs", content[:-1]))
    assert "not an fvecs row" in refusal(cli, name, write("m.fvecs", matrix.tobytes()))
    cli("load", name, write("m.fvecs", content))
    np.testing.assert_array_equal(stored_matrix(cli, name), matrix)


def test_arrow_is_a_module_that_moves_with_the_program(server, name, tmp_path):
    program = tmp_path / "bin" / "isotrope"
    program.parent.mkdir()
    shutil.copy(BIN / "isotrope", program)
    path = save(tmp_path / "t.parquet", {"vector": [[1.0, 2.0]]})
    command = [program, "--server", server.address, "load", name, path]
    assert b"libisotrope_arrow.so" in subprocess.run(command, capture_output=True).stderr

    (tmp_path / "lib").mkdir()
    shutil.copy(BIN.parent / "lib" / "libisotrope_arrow.so", tmp_path / "lib")
    assert subprocess.run(command, capture_output=True).returncode == 0
