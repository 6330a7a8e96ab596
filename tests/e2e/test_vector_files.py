"""Pair statistics of real files that cannot be shipped: `./run test --vector-files=DIR`."""

import csv
import io

import numpy as np
import pytest

from support.files import refusal, saved_otherwise, writer
from support.oracle import near

SEPARATORS = {".csv": ",", ".tsv": "\t", ".txt": " ", ".json": None, ".jsonl": None}


def stated_rows(folder):
    """The rows of the table in SOURCE.md, as dicts by heading."""
    lines = (folder / "SOURCE.md").read_text().splitlines()
    headings, _, *table = (
        [cell.strip(" `") for cell in line.strip("|").split("|")]
        for line in lines
        if line.startswith("|")
    )
    assert table, f"{folder}/SOURCE.md lists no file"
    return [dict(zip(headings, row, strict=True)) for row in table]


def pytest_generate_tests(metafunc):
    folder = metafunc.config.getoption("--vector-files")
    if folder:
        cases = [pytest.param(folder / r["file"], r, id=r["file"]) for r in stated_rows(folder)]
    else:
        cases = [pytest.param(None, None, marks=pytest.mark.skip("needs --vector-files=DIR"))]
    metafunc.parametrize(("path", "stated"), cases)


def variants(path):
    """A text file as other programs would save it."""
    if path.suffix not in SEPARATORS:
        return
    text, separator = path.read_text(), SEPARATORS[path.suffix]
    yield from saved_otherwise(text, separator)
    if path.suffix == ".tsv":
        yield "semicolons", text.replace("\t", ";").replace(".", ",")
    if path.suffix == ".csv":
        semicolons = io.StringIO()
        csv.writer(semicolons, delimiter=";").writerows(csv.reader(io.StringIO(text)))
        yield "semicolons", semicolons.getvalue()
        header, rows = text.split("\n", 1)
        yield "header case", header.replace("embedding", "EMBEDDING") + "\n" + rows


def test_pair_statistics(cli, api, name, path, stated, tmp_path, record_property):
    write = writer(tmp_path)
    if " and " in stated["dimension"]:
        for mixed in [path, *(write(f"{how}.jsonl", text) for how, text in variants(path))]:
            error = refusal(cli, name, mixed)
            assert all(f" {size}" in error for size in stated["dimension"].split(" and "))
        return

    cli("load", name, path)
    collection = api.DescribeCollection(collection=name).collection
    assert collection.count == int(stated["rows"])
    assert collection.dimension == int(stated["dimension"])
    baseline = api.GetStatistics(collection=name).baseline
    expected = np.array([stated["mean cosine"], stated["std cosine"]], float)
    error = np.abs(expected - [baseline.mean, baseline.stddev]).max()
    record_property("error", error)
    assert error == near(0, 2e-6)  # The table has six decimals.

    for how, text in variants(path):
        (result,) = cli.json("load", name, write(path.name, text))
        assert result["rows"] == result["unchanged"] == collection.count, how

    if path.name.endswith("_vecs.tsv"):
        labels = path.with_name(path.name.replace("_vecs", "_meta"))
        cli("load", name + "-labelled", path, "--records", labels)
        ids = labels.read_text().split("\n")[:-1]
        records = api.Get(collection=name + "-labelled", ids=ids, with_vector=True).records
        np.testing.assert_array_equal([r.vector for r in records], np.loadtxt(path, np.float32))
