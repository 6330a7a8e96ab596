"""A transform leaves for NumPy, and arrives from it, as a safetensors file."""

import numpy as np
import pytest
import safetensors.numpy

from support import oracle
from support.client import fails
from support.data import cone
from support.oracle import near, unit

VECTORS, QUERIES = np.split(cone(np.random.default_rng(6), 220, 12), [200])
SPECS = ["raw", "center", "standardize", "abtt:k=2", "zca", "zca:normalize=false", "pca:dims=5"]


@pytest.fixture(scope="module")
def collection(api):
    return api.load(VECTORS)


@pytest.mark.parametrize("spec", SPECS)
def test_numpy_can_apply_an_export(collection, spec, tmp_path):
    version = collection.fit(spec)
    path = tmp_path / "transform.safetensors"
    path.write_bytes(collection.ExportVersion(version=version).safetensors)
    with safetensors.safe_open(path, "numpy") as file:
        mean, matrix = file.get_tensor("mean"), file.get_tensor("matrix")
        inputs = unit(QUERIES) if file.metadata()["normalize"] == "true" else QUERIES
    assert mean.dtype == matrix.dtype == np.float32
    for as_queries in (False, True):
        applied = collection.apply(QUERIES, version=version, as_queries=as_queries)
        assert applied == near(unit((inputs - mean) @ matrix.T))


@pytest.mark.parametrize("spec", SPECS)
def test_an_export_serves_the_same_in_another_collection(api, collection, spec):
    version, other = collection.fit(spec), api.load(VECTORS)
    imported = other.import_version(collection.ExportVersion(version=version).safetensors)
    assert other.version().number == 1
    transformed = collection.apply(VECTORS, version=version)
    cosines = transformed @ collection.apply(QUERIES, version=version)[0]
    oracle.assert_top_hits(other.search_one(QUERIES[0], version=imported), cosines)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_a_matrix_from_numpy_can_be_imported(collection, rng, dtype):
    mean, matrix = rng.normal(0, 0.1, 12).astype(dtype), rng.normal(size=(7, 12)).astype(dtype)
    file = safetensors.numpy.save({"mean": mean, "matrix": matrix}, {"normalize": "true"})
    result = collection.search_one(QUERIES[0], version=collection.import_version(file))
    records, query = (unit((unit(rows) - mean) @ matrix.T) for rows in (VECTORS, QUERIES[0]))
    oracle.assert_top_hits(result, records @ query)
    oracle.assert_baseline(result.baseline, oracle.pair_cosines(records))


def file_with(**changes):
    tensors = {"mean": np.zeros(12), "matrix": np.eye(12), **changes}
    present = {name: tensor for name, tensor in tensors.items() if tensor is not None}
    return safetensors.numpy.save(present, {"normalize": "true"})


BAD_FILES = {
    "empty": (b"", []),
    "text": (b"not a safetensors file", []),
    "cut short": (file_with()[:-5], []),
    "no matrix": (file_with(matrix=None), ["matrix"]),
    "other dimension": (file_with(mean=np.zeros(11), matrix=np.eye(11)), ["11", "12"]),
    "shapes disagree": (file_with(matrix=np.eye(11)), ["matrix"]),
    "integers": (file_with(matrix=np.eye(12, dtype=np.int32)), ["I32"]),
    "nan": (file_with(mean=np.full(12, np.nan)), ["nan"]),
}


@pytest.mark.parametrize(("file", "cause"), BAD_FILES.values(), ids=BAD_FILES)
def test_a_bad_file_makes_no_version(collection, file, cause):
    before = collection.ListVersions()
    with fails("INVALID_ARGUMENT", *cause):
        collection.import_version(file)
    assert collection.ListVersions() == before
