"""Tuning, and the transforms that learn from labels."""

import numpy as np
import pytest
import safetensors.numpy

from support import oracle
from support.client import fails, ids_of
from support.data import ROWS_PER_TOPIC, cone, synthetic
from support.labelled import BY_TOPIC, change_in, evaluate, questions, topics, tune
from support.oracle import near


def same_topic_share(collection, name, version):
    """Of each row's 19 nearest others."""
    mapped = collection.apply(synthetic(name), version=version)
    cosines = mapped @ mapped.T
    np.fill_diagonal(cosines, -2)
    nearest = np.argpartition(-cosines, 19, axis=1)[:, :19]
    return np.mean(nearest // ROWS_PER_TOPIC == np.arange(len(mapped))[:, None] // ROWS_PER_TOPIC)


@pytest.mark.parametrize(("name", "least"), [("noise_on_top", 0.99), ("signal_on_top", 0.87)])
def test_tuning_repairs_both_synthetic_corpora(api, name, least):
    collection = topics(api, name)
    version, report = tune(collection, {"labels": BY_TOPIC})
    assert collection.version(version).spec == report.tuning.spec
    assert report.queries + report.tuning.choosing_count == 4000
    assert same_topic_share(collection, name, version) >= least
    assert same_topic_share(collection, name, collection.fit("within")) >= least
    assert collection.version().number == 1


def test_bounds_change_neither_the_choice_nor_any_exact_figure(api):
    collection = topics(api, "signal_on_top")
    study = {"labels": BY_TOPIC | {"sample": 600}}
    pruned, whole = (tune(collection, study, exhaustive=e, dry_run=True)[1] for e in (False, True))
    assert pruned.tuning.spec == whole.tuning.spec
    exact = {candidate.spec: candidate.score for candidate in whole.tuning.candidates}
    assert any(spec.startswith("pca:dims=8,") for spec in exact)  # The spectrum's largest gap.
    assert sum(candidate.exact for candidate in pruned.tuning.candidates) < len(exact) / 3
    for candidate in pruned.tuning.candidates:
        assert candidate.score >= exact[candidate.spec] - 1e-9
        assert not candidate.exact or candidate.score == exact[candidate.spec]
    assert len(collection.ListVersions().versions) == 1


def test_the_shared_rotation_scores_as_each_transform_does_alone(api):
    collection = topics(api, "noise_on_top")
    specs = ["abtt:k=2", "zca:power=0.2", "pca:dims=20"]
    _, report = tune(collection, {"labels": BY_TOPIC}, specs=specs, exhaustive=True, dry_run=True)
    whole = evaluate(collection, *specs, study={"labels": BY_TOPIC}).variants
    held_out = evaluate(collection, *specs, "within").variants
    scores = {c.spec.split(":")[0]: c.score for c in report.tuning.candidates}
    for everything, rest in zip(whole, held_out[:-1], strict=True):
        total = 4000 * everything.figures.ndcg - report.queries * rest.figures.ndcg
        expected = total / report.tuning.choosing_count
        assert scores[everything.spec.split(":")[0]] == near(expected, 2e-4)


def test_raw_is_kept_where_nothing_can_help(api, rng):
    """Isotropic records and noise, for which the raw cosine is the best there is."""
    vectors = rng.standard_normal((1000, 12))
    collection = api.load(vectors)
    chosen = []
    for _ in range(20):
        labels = questions(vectors[:200] + 0.7 * rng.standard_normal((200, 12)), range(200))
        chosen.append(tune(collection, {"labels": labels}, dry_run=True)[1].tuning.spec)
    assert chosen.count("raw") >= 18


def test_the_fewest_dimensions_within_a_loss(api):
    collection = topics(api, "signal_on_top")
    version, report = tune(collection, {"labels": BY_TOPIC}, max_loss=0.01)
    assert collection.version(version).output_dimension <= 8
    assert change_in(report.variants[1]).low > -0.01


def test_nothing_is_learned_from_held_out_queries(api, rng):
    vectors = cone(rng, 300, 8)
    queries = vectors + 0.2 * rng.standard_normal((300, 8))
    collection = api.load(vectors)

    def fit_on(queries, answers):
        collection.PutEvaluationSet(name="dev", labels=questions(queries, answers))
        return collection.ExportVersion(
            version=collection.fit("within:query_mean=true")
        ).safetensors

    before = fit_on(queries, range(300))
    report = evaluate(collection, "2", with_queries=True)
    held_out = [int(query.query[1:]) for query in report.variants[0].per_query]
    assert report.held_out
    assert 120 < len(held_out) < 180
    answers = np.arange(300)
    answers[held_out] = rng.permutation(answers[held_out])
    assert fit_on(queries, answers) == before

    # The same queries under other ids are held out just the same.
    collection.PutEvaluationSet(name="dev", labels=questions(queries[::-1], answers[::-1]))
    renamed = evaluate(collection, "2", with_queries=True).variants[0].per_query
    assert {299 - int(query.query[1:]) for query in renamed} == set(held_out)

    choosing = np.delete(oracle.unit(queries), held_out, axis=0)
    tensors = safetensors.numpy.load(before)
    assert tensors["query_mean"] == near(choosing.mean(axis=0))


def test_within_equals_its_formula(api, rng):
    vectors = cone(rng, 400, 6)
    queries = vectors + 0.1 * rng.standard_normal((400, 6)) * [5, 1, 1, 2, 1, 1]
    collection = api.load(vectors)
    collection.PutEvaluationSet(name="dev", labels=questions(queries, range(400)))
    version = collection.fit("within:shrinkage=0,floor=0")
    scored = evaluate(collection, version, with_queries=True).variants[0].per_query
    rows = oracle.unit(vectors)
    differences = np.delete(oracle.unit(queries) - rows, [int(q.query[1:]) for q in scored], axis=0)

    noise, axes = np.linalg.eigh(np.cov(differences.T) / 2)
    whitened = (rows - rows.mean(axis=0)) @ axes / np.sqrt(noise)
    ratios, axes = np.linalg.eigh(np.cov(whitened.T))
    expected = oracle.unit(whitened @ axes * np.maximum(0, 1 - 1 / ratios))
    mapped = collection.apply(vectors, version=version)
    assert mapped.shape[1] == (ratios > 1).sum()
    assert np.abs(mapped @ mapped.T - expected @ expected.T).max() < 1e-4


def test_a_query_mean_undoes_a_prefix_and_records_keep_their_own(api, rng):
    vectors = rng.standard_normal((600, 16)) + 3
    queries = vectors + 0.5 * rng.standard_normal((600, 16)) + 2 * rng.standard_normal(16)
    collection = api.load(vectors)
    version, report = tune(collection, {"labels": questions(queries, range(600))})
    assert "query_mean=true" in report.tuning.spec

    file = collection.ExportVersion(version=version).safetensors
    tensors = safetensors.numpy.load(file)
    as_record, as_query = (
        oracle.unit((oracle.unit(vectors) - tensors[mean]) @ tensors["matrix"].T)
        for mean in ("mean", "query_mean")
    )
    for one in (version, collection.import_version(file)):
        assert collection.apply(vectors[:3], version=one, as_queries=True) == near(as_query[:3])
        by_vector = collection.search_one(vectors[0], version=one, exact=True)
        oracle.assert_top_hits(by_vector, as_record @ as_query[0])
        by_id = collection.search_one("0", version=one, exact=True)
        assert ids_of(by_id) == np.argsort(-as_record @ as_record[0])[1:11].astype(str).tolist()


def test_learning_needs_labels(api, rng):
    vectors = cone(rng, 50, 4)
    collection = api.load(vectors)
    with fails("NOT_FOUND", "learns from labels", "no evaluation set"):
        collection.fit("within")
    with fails("FAILED_PRECONDITION", "too few"):
        tune(collection, {"labels": questions(vectors[:3], range(3))})


@pytest.mark.parametrize(("name", "short"), [("noise_on_top", 0.002), ("signal_on_top", 0.03)])
def test_a_budget_is_kept_and_comes_near_the_grid(api, name, short):
    collection = topics(api, name)
    study = {"labels": BY_TOPIC | {"sample": 400}}
    grid, ample, small = (
        tune(collection, study, dry_run=True, **options)[1].tuning
        for options in ({}, {"budget": 64}, {"budget": 16})
    )
    assert ample.candidates == grid.candidates
    assert sorted(candidate.trial for candidate in small.candidates) == list(range(17))
    assert small.candidates[0].score > grid.candidates[0].score - short


def test_a_strategy_is_repeatable_and_takes_no_specs(api, cli):
    collection = topics(api, "signal_on_top")
    collection.PutEvaluationSet(name="dev", labels=BY_TOPIC | {"sample": 200})

    def tried(*options):
        (line,) = cli.json("tune", collection.name, "--dry-run", "--budget", 6, *options)
        return [one["spec"] for one in sorted(line["candidates"], key=lambda one: one["trial"])]

    usual = tried()
    assert usual == tried("--strategy", "gaussian_process")
    assert usual != tried("--strategy", "random")
    assert usual != tried("--seed", 1)
    with fails("INVALID_ARGUMENT", "budget", "specs"):
        tune(collection, budget=3, specs=["zca"])
    with fails("INVALID_ARGUMENT", "budget"):
        tune(collection, budget=0)
