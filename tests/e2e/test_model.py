"""Random writes against a dict, with everything checked after each."""

import numpy as np
import pytest

from support import oracle
from support.client import Api
from support.data import cone

DIMENSION = 10


@pytest.mark.parametrize("shards", [1, 3])
def test_the_server_agrees_with_a_dict(start_server, rng, shards):
    start = cone(rng, 120, DIMENSION)
    model = {str(row): vector for row, vector in enumerate(start)}
    collection = Api(start_server("--shards", shards)).load(start)
    transforms = {
        "1": oracle.unit,
        collection.fit("abtt:k=2", index={"kind": "scan"}): oracle.fit(start, "abtt", k=2),
        collection.fit("zca:shrinkage=0,floor=0"): oracle.fit(start, "zca"),
    }

    for _ in range(150):
        ids = rng.integers(200, size=rng.integers(1, 60)).astype(str).tolist()
        if rng.random() < 0.6:
            vectors = cone(rng, len(ids), DIMENSION)
            assert collection.upsert(vectors, ids).inserted == len(set(ids) - set(model))
            model.update(zip(ids, vectors, strict=True))
        else:
            assert collection.Delete(ids=ids).deleted == len(set(ids) & set(model))
            model = {id_: vector for id_, vector in model.items() if id_ not in ids}

        assert collection.Count().count == len(model)
        stored = {id_: record.vector for id_, record in collection.stored().items()}
        assert stored == {id_: vector.tolist() for id_, vector in model.items()}
        query = cone(rng, 1, DIMENSION)[0]
        for version, transform in transforms.items():
            records = transform(np.array(list(model.values())))
            baseline = collection.GetStatistics(version=version).baseline
            oracle.assert_baseline(baseline, oracle.pair_cosines(records))
            result = collection.search_one(query, version=version, exact=True)
            oracle.assert_top_hits(result, records @ transform(query), ids=model)
