"""One tour through the named operations, which must between them call every method of the API."""

import numpy as np
import pytest
from google.protobuf.descriptor_pool import Default

import isotrope
from conftest import ROOT
from isotrope import v1
from support import unit, watch


def tour_records(docs, rows):
    docs.create(16)
    payloads = [{"topic": row % 10} for row in range(len(rows))]
    docs.upsert(range(len(rows)), rows, ["x " * 4000] * len(rows), payloads)
    docs.replace({"copy": 1}, "copy", rows[0], payloads={"copy": 1})
    assert docs.update_payload({"seen": True}, filter={"copy": 1}).updated == 1
    assert docs.get("copy").payloads == [{"copy": 1, "seen": True}]
    assert [page.ids for page in docs.scroll({"seen": True})] == [["copy"]]
    assert [page.ids for page in docs.search_above(id=0, min_cosine=0.9999)] == [["copy"]]
    pairs = isotrope.to_frame(docs.find_duplicates(min_cosine=0.9999))
    assert pairs[["first", "second"]].to_numpy().tolist() == [["0", "copy"]]
    assert docs.delete("copy") == 1
    assert docs.count() == docs.describe().count == len(rows)


def tour_versions(docs, rows):
    centred = docs.fit("center")
    expected = unit(unit(rows) - unit(rows).mean(axis=0))
    np.testing.assert_allclose(docs.apply(rows, centred), expected, atol=1e-5)
    assert docs.promote(centred).version == docs.version().number == 2
    assert docs.rollback().version == 1
    imported = docs.import_version(docs.export_version(centred))
    docs.set_label("canary", imported)
    assert docs.search(rows[0], version="canary").version == 3
    docs.delete_label("canary")
    assert not docs.unload_version(imported).loaded
    assert docs.load_version(imported).loaded
    docs.delete_version(imported)
    assert list(isotrope.to_frame(docs.versions())["number"]) == [1, 2]
    assert list(isotrope.to_frame(docs.label_moves())["version"])[-4:] == [2, 1, 3, 0]
    docs.cancel_job(docs.jobs()[-1])
    assert isotrope.to_dict(docs.jobs()[-1])["state"] == "succeeded"


def tour_statistics(docs, rows, off_topic):
    spectrum = np.linalg.eigvalsh(np.cov(rows.T))[::-1]
    np.testing.assert_allclose(isotrope.to_frame(docs.diagnose())["eigenvalue"], spectrum, 1e-4)
    cosines = unit(rows) @ unit(off_topic).T
    assert docs.statistics(vector=off_topic[0]).baseline.mean == pytest.approx(
        cosines[:, 0].mean(), abs=1e-6
    )
    assert list(isotrope.to_frame(docs.statistics(quantiles=[0.5]))["probability"]) == [0.5]
    baseline = docs.put_reference_set("off", off_topic)
    assert docs.threshold(z=0, baseline=baseline).cosine == pytest.approx(cosines.mean(), abs=1e-6)
    with pytest.raises(isotrope.InvalidArgumentError, match="exactly one"):
        docs.threshold(z=1, cosine=0.5)
    assert docs.reference_sets() == [baseline]
    docs.delete_reference_set("off")
    advice = docs.recommend_threshold(rows[:20], off_topic)
    assert (advice.recommended.real_empty, advice.recommended.off_topic_empty) == (0, 1)
    assert isotrope.to_frame(advice)["z"].is_monotonic_increasing


def tour_evaluation(docs, rows, off_topic):
    relevant = {row: [row] for row in range(100)}
    labels = isotrope.evaluation_set(rows[:100], relevant, unanswerable=off_topic, measure="mrr@5")
    summary = docs.put_evaluation_set("dev", labels)
    assert (summary.queries, summary.unanswerable, summary.measure.k) == (100, 20, 5)
    assert docs.evaluation_sets() == [summary]
    frame = isotrope.to_frame(docs.evaluate(versions=[1], specs=["zca"]))
    assert list(frame["figures.mrr"]) == [1, 1]
    assert frame["difference.mrr.mean"][1] == 0
    tuned = docs.tune(isotrope.evaluation_set(label_field="topic"), specs="center", dry_run=True)
    assert "center" in " ".join(isotrope.to_frame(tuned.report.tuning)["spec"])
    curves = isotrope.to_frame(docs.calibrate(baseline="corpus", rejection=1))
    assert set(curves["baseline.kind"]) == {"corpus"}
    assert [point.answered for point in docs.measure_thresholds([0, 100])] == [1, 0]
    assert isotrope.to_frame(docs.relevant_pairs().histogram)["count"].sum() == 100
    assert len(isotrope.to_frame(docs.project(sample=30))["x"]) == 30
    stored = docs.set_default_threshold(rejection=1)
    assert docs.default_threshold() == stored
    assert not docs.search(off_topic[0])
    docs.clear_default_threshold()
    assert docs.default_threshold() is None
    docs.delete_evaluation_set("dev")


def tour_experiments(docs, rows):
    docs.start_experiment("ab", {2: 0.5}, outcome="rating")
    hits = docs.search(rows[0], experiment_key="someone")
    docs.feedback(hits.reply_id, rating=0.75)
    docs.stop_experiment(hits.experiment)
    arms = isotrope.to_frame(docs.experiment("ab")).set_index("version")
    assert arms["rating.value"][hits.version] == 0.75
    assert [experiment.name for experiment in docs.experiments()] == ["ab"]
    docs.delete_experiment("ab")


def tour_drift(docs, rows, rng):
    docs.set_drift_policy(keep_queries=64, min_effect=0.05)
    assert docs.drift_policy().policy.test.min_effect == 0.05
    with pytest.raises(isotrope.FailedPreconditionError, match="too few queries"):
        docs.unusual_queries()
    docs.upsert([f"new-{row}" for row in range(300)], rows[0] + 5 + rng.normal(size=(300, 16)))
    drift = docs.drift(2, examples=3)
    assert drift.drifted
    assert [id[:3] for id in isotrope.to_frame(drift)["id"]] == ["new"] * 3
    assert not docs.latest_drift().HasField("queries")
    docs.accept_drift(2)
    docs.clear_drift_policy()
    assert not docs.drift_policy().HasField("policy")


def tour_probability(docs, rows):
    for row, hits in enumerate(docs.search_batch(rows[:40], k=100)):
        docs.record_relevance(str(row), hits, [id for id in hits.ids if int(id) % 10 == row % 10])
    curve = docs.fit_probability(feedback=True)
    assert (curve.hits, curve.relevant) == (4000, 2000)
    assert docs.probability() == curve
    assert isotrope.to_frame(curve)["probability"].is_monotonic_increasing
    assert docs.search(rows[0])[0].probability > 0.9
    docs.delete_probability()
    assert docs.probability() is None


def tour_server(client, docs):
    client.collection("spare").create(2)
    client.set_alias("current", docs.name)
    client.set_alias("current", "spare")
    assert client.rollback_alias("current").collection == docs.name
    assert "current" in [alias.name for alias in client.aliases()]
    client.delete_alias("current")
    client.collection("spare").drop()
    assert "spare" not in [collection.name for collection in client.collections()]


def tour_store(client, docs, folder):
    assert client.check_store() == client.repair_store() == []
    saved = client.backup(folder / "backup")
    assert [(file.name, file.stat().st_size) for file in folder.iterdir()] == [
        ("backup", saved.size)
    ]
    with isotrope.LocalServer(flags=["--restore", str(folder / "backup")]) as restored:
        assert restored.collection(docs.name).count() == docs.count()


def test_every_method_has_an_operation(client, name, rng, tmp_path):
    called, docs = watch(client), client.collection(name, encoder="toy")
    rows = np.tile(rng.normal(size=(10, 16)), (50, 1)) + 0.3 * rng.normal(size=(500, 16))
    off_topic = rng.normal(size=(20, 16))
    tour_records(docs, rows)
    tour_versions(docs, rows)
    tour_statistics(docs, rows, off_topic)
    tour_evaluation(docs, rows, off_topic)
    tour_experiments(docs, rows)
    tour_probability(docs, rows)
    tour_drift(docs, rows, rng)
    tour_server(client, docs)
    tour_store(client, docs, tmp_path)

    protos = (ROOT / "proto/isotrope/v1").glob("*.proto")
    files = [Default().FindFileByName(f"isotrope/v1/{proto.name}") for proto in protos]
    services = [service for file in files for service in file.services_by_name.values()]
    assert set(called) == {method.name for service in services for method in service.methods}


@pytest.fixture(scope="module")
def server():
    """One of its own, so that a backup holds nothing of other tests."""
    with isotrope.LocalServer() as server:
        yield server


def test_a_failed_backup_leaves_the_older_one(client, tmp_path):
    def fail_midway(method):
        if method == "ReadBackup":
            raise KeyboardInterrupt

    (tmp_path / "backup").write_text("isotrope backup 1")
    watch(client, fail_midway)
    with pytest.raises(KeyboardInterrupt):
        client.backup(tmp_path / "backup")
    assert [file.read_text() for file in tmp_path.iterdir()] == ["isotrope backup 1"]


def test_a_backup_replaces_no_other_kind_of_file(client, tmp_path):
    (tmp_path / "notes").write_text("notes")
    with pytest.raises(isotrope.AlreadyExistsError, match="not a backup"):
        client.backup(tmp_path / "notes")
    assert (tmp_path / "notes").read_text() == "notes"


def test_a_failed_job_raises_its_error(docs):
    docs.upsert(range(50), np.ones((50, 2)))
    with pytest.raises(isotrope.FailedPreconditionError):
        docs.wait(docs.call(v1.FitRequest(spec="zca")).job)
