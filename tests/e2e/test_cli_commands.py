"""Each command against a real server, with NumPy as the oracle."""

import json

import numpy as np
import pytest
import safetensors.numpy


def unit(vectors):
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)


def pair_cosines(vectors):
    return (unit(vectors) @ unit(vectors).T)[np.triu_indices(len(vectors), 1)]


@pytest.fixture
def save(tmp_path):
    def save(stem, vectors):
        np.save(tmp_path / f"{stem}.npy", vectors)
        return tmp_path / f"{stem}.npy"

    return save


@pytest.fixture
def cone(cli, name, save, rng):
    """Vectors with a large common mean, loaded as the collection `name`."""
    vectors = rng.normal(size=(400, 16)) + 2
    cli("load", name, save("cone", vectors))
    return vectors


def test_a_collection_from_create_to_drop(cli, name, save):
    cli("create", name, "--dimension", 3, "--encoder", "e5")
    (info,) = cli.json("info", name)
    assert (info["count"], info["dimension"], info["encoder"]) == (0, 3, "e5")
    assert info in cli.json("list")

    assert "e5" in cli.run("load", name, save("m", np.eye(3))).stderr
    cli("load", name, save("m", np.eye(3)), "--encoder", "e5")
    assert cli.json("delete", name, "0", "unknown")[0]["deleted"] == 1
    assert [row["id"] for row in cli.json("scroll", name, "--limit", 1)] == ["1"]
    assert [row["id"] for row in cli.json("scroll", name, "--after", "1")] == ["2"]

    partly = cli.run("get", name, "2", "0", "--vectors", "--json")
    assert json.loads(partly.stdout)["vector"] == [0, 0, 1]
    assert (partly.returncode, partly.stderr) == (1, f'isotrope: {name} has no record "0"\n')

    cli("drop", name)
    assert name not in cli("list")


def test_ids_that_look_like_syntax_are_ids(cli, name, tmp_path):
    ids = ["[a,b]", "a", "b", "list", "-7", "--json"]
    path = tmp_path / "r.jsonl"
    path.write_text("\n".join(json.dumps({"id": i, "vector": [1, 2]}) for i in ids))
    cli("load", name, path)
    assert [row["id"] for row in cli.json("get", name, "--", *ids)] == ids
    lines = cli.json("search", name, "--id", "[a,b]", "--id", "list")
    assert [line["query"] for line in lines] == ["[a,b]", "list"]


def test_diagnose(cli, name, cone):
    (found,) = cli.json("diagnose", name)
    assert found["mean_vector_norm"] == pytest.approx(np.linalg.norm(cone.mean(0)))
    assert found["cause"] == "mean"
    assert "█" in cli("diagnose", name)


def test_stats_under_each_baseline(cli, name, cone, save, rng):
    others = rng.normal(size=(5, 16))
    cli("put-reference", name, "others", save("others", others))
    assert cli.json("references", name) == [{"name": "others", "count": 5}]
    for options, cosines in [
        ([], pair_cosines(cone)),
        (["--query", save("query", others[0])], unit(cone) @ unit(others[0])),
        (["--id", "0"], unit(cone[1:]) @ unit(cone[0])),
        (["--baseline", "others"], unit(cone) @ unit(others).T),
    ]:
        (stats,) = cli.json("stats", name, *options)
        assert stats["pairs"] == cosines.size
        assert [stats["mean"], stats["stddev"]] == pytest.approx(
            [cosines.mean(), cosines.std()], abs=1e-5
        )
        assert f"{cosines.mean():.4f}" in cli("stats", name, *options)
    cli("delete-reference", name, "others")
    assert cli.json("references", name) == []


def test_threshold_converts_and_says_what_is_out_of_reach(cli, name, cone):
    cosines = pair_cosines(cone)
    (threshold,) = cli.json("threshold", name, "--z", -1)
    assert threshold["cosine"] == pytest.approx(cosines.mean() - cosines.std(), abs=1e-5)
    for key in ["cosine", "share", "chance_matches"]:
        (same,) = cli.json("threshold", name, "--" + key.replace("_", "-"), threshold[key])
        assert same["z"] == pytest.approx(-1, abs=0.02)

    assert "Out of reach" not in cli("threshold", name, "--z", 1)
    assert "Out of reach" in cli("threshold", name, "--z", 9)
    assert "Out of reach" in cli("search", name, "--id", 0, "--min-z", 9)


def test_the_recommended_threshold_works_in_a_search(cli, name, cone, save, rng):
    real, off_topic = save("real", cone[:20]), save("off", rng.normal(size=(20, 16)))
    options = ["--queries", real, "--off-topic", off_topic]
    (advice,) = cli.json("threshold", name, *options)
    assert (advice["real_empty"], advice["off_topic_empty"]) == (0, 1)
    assert "--min-z" in cli("threshold", name, *options)
    for path, answered in [(real, True), (off_topic, False)]:
        lines = cli.json("search", name, "--queries", path, "--min-z", advice["z"])
        assert [bool(line["hits"]) for line in lines] == [answered] * 20


def test_search_matches_brute_force(cli, name, cone, save, rng):
    queries = rng.normal(size=(3, 16))
    lines = cli.json("search", name, "--queries", save("q", queries), "-k", 4, "--exact")
    assert [(line["query"], line["version"]) for line in lines] == [("0", 1), ("1", 1), ("2", 1)]
    for line, cosines in zip(lines, unit(queries) @ unit(cone).T, strict=True):
        best = np.argsort(-cosines)[:4]
        assert [int(hit["id"]) for hit in line["hits"]] == best.tolist()
        assert [hit["cosine"] for hit in line["hits"]] == pytest.approx(cosines[best], abs=1e-5)


def test_queries_can_come_from_a_pipe(cli, name, cone):
    query = json.dumps({"id": "mine", "vector": cone[7].tolist()})
    (line,) = cli.json("search", name, "--queries", "/dev/stdin", input=query)
    assert (line["query"], line["hits"][0]["id"]) == ("mine", "7")


@pytest.mark.usefixtures("cone")
def test_a_version_from_fit_to_deletion(cli, name):
    def versions(key):
        return {line["version"]: line[key] for line in cli.json("versions", name)}

    (fitted,) = cli.json("fit", name, "zca", "--sample", 300, "--seed", 5, "--index", "exact")
    assert (fitted["version"], fitted["rows"], fitted["seed"]) == (2, 300, 5)
    cli("label", name, "canary", 2)
    assert versions("labels") == {1: ["live"], 2: ["canary"]}
    assert cli("promote", name, "canary").startswith(f"{name}: live is now version 2 (was 1).\n")
    assert cli.json("search", name, "--id", 0)[0]["version"] == 2
    assert fitted["spec"] in cli("show-version", name, "live")
    assert cli.json("rollback", name)[0]["version"] == 1

    cli("unlabel", name, "canary")
    cli("unload", name, 2)
    assert versions("loaded") == {1: True, 2: False}
    assert cli.json("load-version", name, 2)[0]["loaded"]
    cli("delete-version", name, 2)
    assert versions("labels") == {1: ["live"]}


def test_apply_export_and_import_agree(cli, name, cone, save, tmp_path):
    path = tmp_path / "zca.safetensors"
    cli("fit", name, "zca")
    cli("export-version", name, 2, path)
    assert cli.json("import-version", name, path)[0]["version"] == 3

    tensors = safetensors.numpy.load_file(path)
    expected = unit((unit(cone) - tensors["mean"]) @ tensors["matrix"].T)
    for version in [2, 3]:
        lines = cli.json("apply", name, save("cone", cone), "--version", version)
        np.testing.assert_allclose([line["vector"] for line in lines], expected, atol=1e-4)


@pytest.mark.usefixtures("cone")
def test_a_job_can_be_left_and_followed_later(cli, name):
    (job,) = cli.json("fit", name, "center", "--no-wait")
    assert cli.json("wait", name, job["id"])[0]["version"] == 2
    assert cli.json("cancel", name, job["id"])[0]["state"] == "succeeded"
    assert [line["version"] for line in cli.json("jobs", name)] == [2]


def test_usage_errors_speak_of_commands_and_flags(cli):
    misspelt = cli.run("serch", "docs")
    assert (misspelt.returncode, 'no command "serch"' in misspelt.stderr) == (2, True)
    assert "--min-z Z or --min-cosine C" in cli.run("duplicates", "docs").stderr
