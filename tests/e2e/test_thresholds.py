"""Stating a threshold in every unit, and choosing one from queries."""

import numpy as np
import pytest

from support import oracle
from support.client import as_queries, as_query
from support.data import cone, synthetic
from support.oracle import near, unit

VECTORS = cone(np.random.default_rng(8), 800, 48)
TRANSFORM = oracle.fit(VECTORS, "zca")
PAIRS = oracle.pair_cosines(TRANSFORM(VECTORS))


@pytest.fixture(scope="module")
def collection(api):
    collection = api.load(VECTORS)
    collection.Promote(version=collection.fit("zca:shrinkage=0,floor=0"))
    return collection


@pytest.mark.parametrize("given", ["z", "cosine", "share", "chance_matches"])
@pytest.mark.parametrize("z", [-1, 2.5])
def test_any_unit_gives_all_the_others(collection, given, z):
    cosine = PAIRS.mean() + z * PAIRS.std()
    share = np.mean(cosine <= PAIRS)
    units = {"z": z, "cosine": cosine, "share": share, "chance_matches": share * len(VECTORS)}
    reply = collection.ConvertThreshold(**{given: units[given]})
    assert {name: getattr(reply, name) for name in units} == pytest.approx(units, rel=3e-3)
    assert (reply.version, reply.out_of_reach) == (2, False)


def test_a_threshold_for_one_query(collection):
    cosines = TRANSFORM(VECTORS[1:]) @ TRANSFORM(VECTORS[0])
    reply = collection.ConvertThreshold(z=2, query=as_query("0"))
    assert reply.cosine == near(cosines.mean() + 2 * cosines.std())
    assert reply.share == near(np.mean(cosines >= reply.cosine), 1 / len(cosines))


def test_two_sigma_is_out_of_reach_in_a_wide_cone(api):
    vectors = synthetic("noise_on_top")[::4]
    pairs = oracle.pair_cosines(unit(vectors))
    reply = api.load(vectors).ConvertThreshold(z=2)
    assert (reply.out_of_reach, reply.share, reply.chance_matches) == (True, 0, 0)
    assert reply.cosine == near(pairs.mean() + 2 * pairs.std())
    assert reply.baseline.max_z == near((1 - pairs.mean()) / pairs.std())


@pytest.mark.parametrize(("noise", "separable"), [(0.05, True), (0.3, False)])
def test_the_recommended_z_best_separates_the_queries(collection, rng, noise, separable):
    real, off_topic = VECTORS[:60] + rng.normal(0, noise, (60, 48)), cone(rng, 50, 48)
    reply = collection.RecommendThreshold(
        real_queries=as_queries(real), off_topic_queries=as_queries(off_topic)
    )
    best_z = [
        ((TRANSFORM(queries) @ TRANSFORM(VECTORS).T).max(axis=1) - PAIRS.mean()) / PAIRS.std()
        for queries in (real, off_topic)
    ]

    def empty_shares(z):
        return [np.mean(best < z) for best in best_z]

    for point in (*reply.curve, reply.recommended):
        assert [point.real_empty, point.off_topic_empty] == near(empty_shares(point.z))
    assert empty_shares(reply.curve[0].z) == [0, 0]
    assert empty_shares(reply.curve[-1].z) == [1, 1]

    gap = reply.recommended.off_topic_empty - reply.recommended.real_empty
    assert gap == near(max(np.diff(empty_shares(z))[0] for z in np.concatenate(best_z)))
    assert (gap == 1) == separable

    results = collection.search(off_topic, min_z=reply.recommended.z).results
    assert np.mean([not result.hits for result in results]) == reply.recommended.off_topic_empty
