"""The evaluation commands, and the files that they read and write."""

import csv
import io
import json

import numpy as np
import pytest
import pytrec_eval

from support.data import cone, synthetic
from support.labelled import topics
from support.oracle import near

IDS = [f"q{i}" for i in range(39)] + ["=1+1"]
QRELS = [(query, str(i), 1 + i % 2) for i, query in enumerate(IDS)]


def lines(form, header="", end="\n"):
    return header + "".join(form.format(*row) + end for row in QRELS)


@pytest.fixture
def run(api, cli, rng, tmp_path):
    """`run(qrels, *args)` evaluates noisy copies of the first records."""
    vectors = cone(rng, 100, 8)
    collection = api.load(vectors)
    np.save(tmp_path / "q.npy", vectors[:40] + 0.3 * rng.standard_normal((40, 8)))
    (tmp_path / "ids.txt").write_text("\n".join(IDS))

    def run(qrels, *args, ids=("--query-ids", "ids.txt")):
        (tmp_path / "qrels").write_bytes(qrels if isinstance(qrels, bytes) else qrels.encode())
        files = ("--queries", "q.npy", *ids, "--qrels", "qrels")
        return cli.run("eval", collection.name, *files, *args, cwd=tmp_path)

    return run


@pytest.mark.parametrize(
    "qrels",
    [
        lines("{}\t{}\t{}", "query-id\tcorpus-id\tscore\n"),
        lines("{}\tQ0\t{}\t{}", end="\r"),
        lines(
            '"{}";"{}";{}.0;',
            "\ufeffJudgements;;;\r\n;;;\r\nQuery ID;DOC_ID;Relevance;\r\n",
            "\r\n",
        ),
        lines("{2}, {0}, {1}, a note", "score, qid, docid, notes\n", "\n\n"),
        lines("  {}   0  {} {} ") * 2,
    ],
    ids=["beir", "trec-tabs", "spreadsheet", "reordered", "repeated"],
)
def test_qrels_in_any_usual_form_give_the_same_figures(run, qrels):
    expected, found = (run(one, "--json") for one in (lines("{} 0 {} {}"), qrels))
    assert found.returncode == 0, found.stderr
    assert json.loads(found.stdout)["figures"] == json.loads(expected.stdout)["figures"]


@pytest.mark.parametrize(
    ("qrels", "mention"),
    [
        ("q0 0 0 1\nq1 0 1\n", "qrels:2: expected 4 columns"),
        ("q0 0 0 1\n\nq1 0 1 high\n", 'qrels:3: "high" is not a number'),
        ("q0 0 0 0.5\n", "qrels:1: a grade must be a whole number"),
        ("q0 0 0 1\nq0 0 0 2\n", "qrels:2: an earlier line"),
        ("q0 Q0 0 1 0.9 run\n", "qrels:1: expected 3 columns"),
        ("q0 0 0 1\n".encode("utf-16"), "qrels:1: not UTF-8"),
        ("\n", "no rows"),
        ("other 0 0 1\n", "not among the query vectors"),
    ],
)
def test_bad_qrels_are_refused_with_the_line(run, qrels, mention):
    result = run(qrels)
    assert result.returncode == 1
    assert mention in result.stderr


def test_row_numbers_are_never_taken_for_query_ids(run):
    result = run("".join(f"{i} 0 {i} 1\n" for i in range(40)), ids=())
    assert result.returncode == 1
    assert "--query-ids" in result.stderr


def test_run_files_give_pytrec_eval_the_same_figures(run, tmp_path):
    variants = ("--spec", "zca", "--version", "live", "--trec", "runs")
    printed = run(lines("{} 0 {} {}"), *variants, "--json").stdout.splitlines()
    judge = pytrec_eval.RelevanceEvaluator({q: {d: g} for q, d, g in QRELS}, {"ndcg_cut_10"})
    for line, name in zip(printed, ["1-zca.run", "2-raw.run"], strict=True):
        scored = judge.evaluate(
            pytrec_eval.parse_run((tmp_path / "runs" / name).read_text().splitlines())
        )
        expected = np.mean([figures["ndcg_cut_10"] for figures in scored.values()])
        assert json.loads(line)["figures"]["ndcg"] == near(expected, 1e-12)


def test_csv_keeps_ids_as_text(run):
    summary, each = (
        list(csv.DictReader(io.StringIO(run(lines("{} 0 {} {}"), "--csv", *more).stdout)))
        for more in ([], ["--per-query"])
    )
    assert {row["query"] for row in each} == {*IDS[:-1], "'=1+1"}
    (mrr,) = (float(row["value"]) for row in summary if row["metric"] == "mrr")
    assert mrr == near(np.mean([float(row["value"]) for row in each if row["metric"] == "mrr"]))


def test_tune_gate_and_threshold_from_the_command_line(api, cli, tmp_path):
    name = topics(api, "signal_on_top").name
    np.save(tmp_path / "off.npy", synthetic("noise_on_top")[:50])
    labels = ("--label-field", "topic", "--sample", 600, "--unanswerable", tmp_path / "off.npy")
    tuned, move = cli.json("tune", name, *labels, "--promote")
    assert (tuned["version"], move["version"], move["verdict"]) == (2, 2, "pass")
    assert tuned["spec"] == cli.json("show-version", name, 2)[0]["spec"]
    assert "which is version 2" in " ".join(cli("wait", name, 1).split())

    cli("fit", name, "zca")
    assert "fails the gate" in cli.run("promote", name, 3).stderr
    assert "Gate on set default: fail" in cli("promote", name, 3, "--force")
    cli("rollback", name)
    assert [line["forced"] for line in cli.json("history", name)] == [False, True, False]

    recommended = cli.json("calibrate", name, "--precision", 0.95)[0]["recommended"]
    cli("default-threshold", name, "--precision", 0.95)
    assert cli.json("search", name, "--id", 0)[0]["min_z"] == recommended["z"]
    assert cli.json("search", name, "--id", 0, "--no-threshold")[0]["min_z"] is None
    assert "No default threshold" in cli("default-threshold", name, "--clear")
    cli("delete-set", name, "default")
    assert cli.json("sets", name) == []
    assert "unevaluated" in cli("promote", name, 3)


def test_tune_says_how_high_z_can_go(api, cli):
    name = topics(api, "signal_on_top").name
    printed = cli("tune", name, "--label-field", "topic", "--sample", 600)
    (measured,) = cli.json("stats", name, "--version", 2)
    assert f"highest possible z is {measured['max_z']:.2f}," in printed


def test_pairs_from_a_file(api, cli, tmp_path):
    name = api.load([[1, 0], [1, 1], [0, 1], [-1, 0]]).name
    (tmp_path / "sts.csv").write_text("id1,id2,score\n0,1,4.5\n0,2,0.5\n0,3,2\n")
    assert cli.json("put-set", name, "sts", "--pairs", tmp_path / "sts.csv")[0]["pairs"] == 3
    assert cli.json("eval", name)[0]["figures"]["spearman"] == near(0.5)
