"""Pair statistics of .npy files that cannot be shipped: `./run test --vector-files=DIR`."""

import numpy as np
import pytest

from support.oracle import near


def npy_rows(folder):
    """The rows of the table in SOURCE.md that describe a .npy file, as dicts by heading."""
    lines = (folder / "SOURCE.md").read_text().splitlines()
    headings, *table = (
        [cell.strip(" `") for cell in line.strip("|").split("|")]
        for line in lines
        if line.startswith("|")
    )
    rows = [dict(zip(headings, row, strict=True)) for row in table if row[0].endswith(".npy")]
    assert rows, f"{folder}/SOURCE.md lists no .npy file"
    return rows


def pytest_generate_tests(metafunc):
    folder = metafunc.config.getoption("--vector-files")
    if folder:
        cases = [
            pytest.param(folder / row["file"], row, id=row["file"]) for row in npy_rows(folder)
        ]
    else:
        cases = [pytest.param(None, None, marks=pytest.mark.skip("needs --vector-files=DIR"))]
    metafunc.parametrize(("path", "stated"), cases)


def test_pair_statistics(cli, api, name, path, stated, record_property):
    cli("load", name, path)
    collection = api.DescribeCollection(collection=name).collection
    assert collection.count == int(stated["rows"])
    assert collection.dimension == int(stated["dimension"])
    baseline = api.GetStatistics(collection=name).baseline
    expected = np.array([stated["mean cosine"], stated["std cosine"]], float)
    error = np.abs(expected - [baseline.mean, baseline.stddev]).max()
    record_property("error", error)
    assert error == near(0, 2e-6)  # The table has six decimals.
