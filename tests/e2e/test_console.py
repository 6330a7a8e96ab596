"""The web console and the report, in Chromium against a real server."""

import json
import re
from urllib.parse import quote

import numpy as np
import pytest
from playwright.sync_api import expect

from support import labelled, oracle
from support.browser import PAGES, Tab, cells, chromium, number
from support.client import Api, eventually, ids_of
from support.data import ROWS_PER_TOPIC, cone, synthetic
from support.programs import Cli, Server, add_key

ROWS = 800
MARKUP = "</script><img src=x onerror=alert(1)><b class=injected>$$&amp;\"'"


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    server = Server(tmp_path_factory.mktemp("data"), "--http", "127.0.0.1:0")
    yield server
    assert server.stop() == 0


@pytest.fixture(scope="module")
def api(server):
    return Api(server)


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture
def tab(browser, server):
    """It must log no error, and ask nothing of any other server."""
    tab = Tab(browser, server.http_address, viewport={"width": 1280, "height": 900})
    tab.requests = []
    tab.on("request", lambda request: tab.requests.append(request.url))
    yield tab
    tab.context.close()
    assert tab.errors == []
    own = (f"http://{tab.address}/", "data:", "file:")
    assert [url for url in tab.requests if not url.startswith(own)] == []


def topics(api, corpus="noise_on_top"):
    vectors = synthetic(corpus)[:ROWS]
    topic = (np.arange(ROWS) // ROWS_PER_TOPIC).tolist()
    return labelled.load(api, labelled.with_payloads(vectors, topic=topic)), vectors


def live(collection):
    return collection.version().number


@pytest.fixture(scope="module")
def repaired(api):
    """A labelled collection with a second version. Tests leave its labels where they are."""
    docs, vectors = topics(api)
    docs.PutEvaluationSet(name="topics", labels=labelled.BY_TOPIC)
    docs.fit("zca")
    return docs, vectors


def test_from_diagnosis_through_fit_comparison_and_promotion_to_rollback(api, tab):
    docs, vectors = topics(api)
    tab.open(f"?name={docs.name}")
    expect(tab.get_by_role("row", name=f"{docs.name} ")).to_contain_text("800")
    tab.get_by_role("link", name=docs.name, exact=True).click()
    tab.settle(f"{docs.name}/diagnosis")
    raw = tab.card("v1 raw")
    mean = np.linalg.norm(oracle.unit(vectors).mean(axis=0))
    assert number(raw.locator("dd").first.inner_text()) == oracle.near(mean, 6e-4)
    expect(raw).to_contain_text(docs.Diagnose(version="1").reading)
    expect(tab.locator("isotrope-chart")).to_have_count(3)

    tab.get_by_role("link", name="Fit a transform").click()
    tab.get_by_label("Spec").fill("abtt:k=3")
    tab.keyboard.press("Enter")
    expect(tab.get_by_role("status")).to_contain_text("Version 2 is ready")
    tab.get_by_label("Payload field of labels").fill("topic")
    tab.press("Compare")
    comparison = tab.card("Comparison")
    expect(comparison.locator("h3")).to_have_text(re.compile("v2 abtt against v1 raw.*Better"))
    before, after = docs.GetReport(job=docs.ListJobs().jobs[-1].id).report.variants
    change = labelled.change_in(after)
    row = " ".join(cells(comparison.get_by_role("row", name="nDCG@10"))[1:4]).replace(" to ", " ")
    expected = [before.figures.ndcg, after.figures.ndcg, change.mean, change.low, change.high]
    assert [number(word) for word in row.split()] == oracle.near(expected, 6e-4)
    expect(comparison.get_by_role("listitem").first).to_contain_text(after.gained[0].query)

    tab.press("Promote v2 abtt")
    assert live(docs) == 1
    tab.press("Promote")
    expect(tab.get_by_role("dialog")).to_contain_text(re.compile("Version 2 is live.*Pass"))
    assert live(docs) == 2
    tab.keyboard.press("Escape")

    tab.press("Roll back")
    tab.press("Roll back")
    expect(tab.get_by_role("dialog")).to_contain_text("Version 1 is live")
    assert live(docs) == 1
    tab.press("Close")
    history = tab.card("History").get_by_role("rowheader")
    expect(history).to_contain_text(["Rolled back v2 → v1", "Promoted v1 → v2"])
    expect(tab.get_by_role("button", name="Roll back")).to_be_disabled()


def test_the_gate_refuses_a_harmful_version_until_it_is_forced(api, tab):
    docs, _ = topics(api, "signal_on_top")
    docs.PutEvaluationSet(name="topics", labels=labelled.BY_TOPIC)
    docs.fit("zca")
    tab.open(f"{docs.name}/versions")
    tab.press("Promote v2 zca")
    tab.press("Promote")
    expect(tab.get_by_role("alert")).to_contain_text("fails the gate")
    expect(tab.get_by_role("button", name="Cancel")).to_be_focused()
    assert live(docs) == 1
    tab.press("Promote anyway")
    expect(tab.get_by_role("dialog")).to_contain_text(re.compile("Fail.*Forced"))
    assert live(docs) == 2
    tab.forgive(400)


def test_the_slider_gives_the_figures_of_brute_force_and_its_link_keeps_them(repaired, tab):
    docs, vectors = repaired
    tab.open(f"{docs.name}/thresholds?z=4.45")
    tab.get_by_role("slider").press("ArrowRight")
    expect(tab.page).to_have_url(re.compile(r"z=4\.5$"))
    tab.reload()
    tab.settle()
    expect(tab.get_by_role("slider")).to_have_value("4.5")
    expect(tab.get_by_role("row", name="v1 raw")).to_contain_text("Out of reach")

    mapped = docs.apply(vectors, version="2")
    pairs = oracle.pair_cosines(mapped)
    threshold = pairs.mean() + 4.5 * pairs.std()
    cosines = mapped @ mapped.T - 2 * np.eye(ROWS)
    best = np.argsort(-cosines, axis=1)[:, :10]
    kept = np.take_along_axis(cosines, best, axis=1) >= threshold
    right = kept & (best // ROWS_PER_TOPIC == np.arange(ROWS)[:, None] // ROWS_PER_TOPIC)
    _, cosine, _, chance, precision, recall, _ = cells(tab.get_by_role("row", name="v2 zca"))
    assert number(cosine) == oracle.near(threshold, 6e-4)
    assert number(chance) == pytest.approx((pairs >= threshold).mean() * ROWS, rel=0.02)
    assert number(precision) == oracle.near(right.sum() / kept.sum(), 2e-3)
    assert number(recall) == oracle.near(right.sum() / ROWS / (ROWS_PER_TOPIC - 1), 2e-3)

    tab.press("Calibrate v2 zca")
    expect(tab.get_by_role("img", name="probability that a hit is relevant")).to_be_visible()
    assert docs.GetProbability(version="2").HasField("curve")


def test_search_shows_two_versions_from_a_record_or_a_pasted_vector(repaired, tab):
    docs, vectors = repaired

    def expect_hits(query, **options):
        for version, name in (("1", "v1 raw"), ("2", "v2 zca")):
            found = ids_of(docs.search_one(query, version=version, **options))
            expect(tab.card(name).get_by_role("link")).to_have_text(found)

    tab.open(f"{docs.name}/search")
    tab.get_by_role("link", name="0", exact=True).click()
    expect_hits("0")

    tab.get_by_role("radio", name="A vector").check()
    tab.get_by_label("Vector", exact=True).fill(repr(vectors[7]))
    tab.get_by_label("Filter").fill('{"topic": {"$gte": 30}}')
    tab.press("Search")
    expect_hits(vectors[7], filter={"json": '{"topic": {"$gte": 30}}'})

    tab.get_by_label("Vector", exact=True).fill("[0.1, ..., 0.3]")
    tab.press("Search")
    expect(tab.get_by_role("alert")).to_contain_text("print all of it")
    for _ in range(3):
        tab.go_back()
    expect_hits("0")


def test_an_experiment_is_started_read_and_stopped(api, tab, rng):
    docs = api.load(cone(rng, 100, 8))
    docs.fit("center")
    tab.open(f"{docs.name}/experiments")
    tab.get_by_label("Name").fill("trial")
    tab.press("Start")
    expect(tab.card("trial")).to_contain_text("Needs about 30 callers")
    for key in range(150):
        reply = docs.search(["7"], experiment_key=str(key))
        if reply.version == 2:
            docs.RecordFeedback(reply_id=reply.results[0].reply_id, clicked=True)
    tab.press("Stop trial")
    tab.press("Stop")
    expect(tab.card("trial")).to_contain_text(re.compile("Stopped.*Better"))
    change = docs.GetExperiment(name="trial").arms[1].clicks.difference
    shown = tab.locator(".interval").inner_text().replace(" to ", " ").split()
    assert list(map(number, shown)) == oracle.near([change.estimate, change.low, change.high], 6e-4)


def test_drift_is_measured_on_request(api, tab, rng):
    docs = api.load(cone(rng, 300, 8))
    docs.Promote(version=docs.fit("center"))
    docs.upsert(-cone(rng, 100, 8), [f"new {i}" for i in range(100)])
    tab.open(f"{docs.name}/diagnosis")
    tab.press("Measure now")
    expect(tab.card("Drift")).to_contain_text(re.compile(r"100 new against 300.*Drifted.*new \d"))
    eventually(lambda: docs.GetDrift().records.drifted)
    tab.open(f"?name={docs.name}")
    expect(tab.get_by_role("row", name=docs.name)).to_contain_text("Records drifted")


def test_markup_stays_text_on_every_page_and_in_the_report(server, api, tab, tmp_path):
    docs = api.create(64, encoder=MARKUP)
    rows = range(200)
    fields = {MARKUP: [f"{MARKUP}{i // ROWS_PER_TOPIC}" for i in rows], "big": [2**64 - 1] * 200}
    vectors = synthetic("noise_on_top")[:200]
    records = labelled.with_payloads(vectors, [f"{MARKUP}{i}" for i in rows], **fields)
    for record in records:
        record.text = f"text {MARKUP}"
    docs.Upsert(records=records, encoder=MARKUP)
    docs.Promote(version=docs.fit("zca"), caller=MARKUP)
    docs.PutEvaluationSet(name="topics", labels={"label_field": MARKUP})
    Cli(server)("report", docs.name, "-o", tmp_path / "report.html")

    def shows_as_text(place):
        expect(place.first).to_contain_text(MARKUP)
        expect(tab.locator(".injected, main img")).to_have_count(0)

    def point_at_a_record():
        chart = tab.locator(".projection isotrope-chart").last
        chart.hover()
        return chart.locator(".tooltip")

    tab.open(f"?name={docs.name}")
    shows_as_text(tab.get_by_role("rowheader", name=docs.name))
    tab.open(f"{docs.name}/diagnosis?colour={quote(MARKUP)}")
    shows_as_text(tab.locator(".projection .legend"))
    shows_as_text(point_at_a_record())
    tab.open(f"{docs.name}/versions")
    shows_as_text(tab.card("Comparison").get_by_role("listitem"))
    shows_as_text(tab.card("History"))
    tab.open(f"{docs.name}/search?record={quote(MARKUP)}5")
    shows_as_text(tab.card("v2 zca").get_by_role("link"))
    expect(tab.card("v2 zca")).to_contain_text(f"big {2**64 - 1}")

    tab.context.set_offline(True)
    tab.requests.clear()
    tab.goto((tmp_path / "report.html").as_uri())
    tab.settle()
    assert len([url for url in tab.requests if not url.startswith("data:")]) == 1
    expect(tab.card("v1 raw")).to_contain_text(docs.Diagnose(version="1").reading)
    expect(tab.card("Comparison")).to_contain_text("v2 zca against v1 raw")
    expect(tab.card("Scores")).to_contain_text("relevant")
    shows_as_text(tab.card("Comparison").get_by_role("listitem"))
    shows_as_text(tab.card("History"))
    shows_as_text(point_at_a_record())


def test_a_report_without_labels_says_how_to_get_a_comparison(server, api, tab, rng, tmp_path):
    docs, cli = api.load(cone(rng, 50, 8)), Cli(server)
    (line,) = cli.json("report", docs.name, cwd=tmp_path)
    tab.goto((tmp_path / line["file"]).as_uri())
    expect(tab.card("Comparison")).to_contain_text(f"isotrope report {docs.name} --label-field")

    for mistake in (["--version", "9"], ["--set", "missing"]):
        failed = cli.run("report", docs.name, "-o", "failed.html", *mistake, cwd=tmp_path)
        assert failed.returncode != 0
        assert re.search("version|set", failed.stderr)
    assert "exists" in cli.run("report", docs.name, cwd=tmp_path).stderr
    assert [path.name for path in tmp_path.iterdir()] == [line["file"]]


def test_every_page_fits_a_narrow_window_and_charts_follow_the_theme(repaired, tab):
    docs, _ = repaired
    tab.set_viewport_size({"width": 360, "height": 700})
    for route in ["", *(f"{docs.name}/{page}?record=3" for page in reversed(PAGES))]:
        tab.open(route)
        assert tab.evaluate("document.documentElement.scrollWidth <= innerWidth"), route

    def brightness_of_the_grid():
        """Of the commonest colour that the chart has painted."""
        tab.settle()
        canvas = tab.card("Spectrum").locator("canvas").first
        greens = """(canvas) => [...canvas.getContext("2d").getImageData(0, 0, 999, 60).data]
                      .filter((_, i, rgba) => i % 4 === 1 && rgba[i + 2] > 0)"""
        return np.bincount(canvas.evaluate(greens)).argmax()

    assert brightness_of_the_grid() > 200
    tab.press("Light or dark")
    assert brightness_of_the_grid() < 60


def test_a_tenant_is_asked_for_and_kept_from_page_to_page(api, tab, rng):
    docs = api.create(8, tenant_field="owner")
    for owner in ("ann", "bob"):
        ids = [f"{owner}{i}" for i in range(70)]
        docs.Upsert(records=labelled.with_payloads(cone(rng, 70, 8), ids, owner=[owner] * 70))
    tab.open(f"{docs.name}/search")
    tab.get_by_role("link", name="ann", exact=True).click()
    tab.get_by_role("link", name="ann0", exact=True).click()
    found = ids_of(docs.search_one("ann0", tenant="ann"))
    expect(tab.card("v1 raw").get_by_role("link")).to_have_text(found)
    tab.get_by_role("link", name="Diagnosis").click()
    expect(tab.locator("figcaption")).to_contain_text(re.compile("^70 records"))


def test_empty_and_failed_pages_say_what_to_do(api, tab):
    docs = api.create(8)
    tab.open(f"{docs.name}/diagnosis")
    expect(tab.locator("main")).to_contain_text(f"isotrope load {docs.name}")
    tab.open(f"{docs.name}/versions")
    tab.get_by_label("Spec").fill("whiten-it")
    tab.press("Fit")
    expect(tab.get_by_role("alert")).to_contain_text("whiten-it")
    tab.forgive(400)
    tab.open("missing/diagnosis")
    expect(tab.get_by_role("alert")).to_contain_text(re.compile("missing.*See all collections"))
    tab.forgive(404)


def test_a_key_is_asked_for_and_kept_for_the_tab_alone(start_server, tab, tmp_path):
    key = add_key(tmp_path / "keys", "viewer", "read")
    tab.address = start_server("--keys", tmp_path / "keys", "--http", "127.0.0.1:0").http_address
    tab.goto(f"http://{tab.address}/")
    for attempt, outcome in (("wrong", "does not know that key"), (key, "No collections yet")):
        tab.get_by_label("Key", exact=True).fill(attempt)
        tab.keyboard.press("Enter")
        expect(tab.locator("body")).to_contain_text(outcome)
    tab.reload()
    expect(tab.locator("main")).to_contain_text("No collections yet")
    assert key not in json.dumps(tab.context.storage_state()) + tab.url
    tab.press("Forget key")
    expect(tab.get_by_role("dialog")).to_contain_text("needs a key")
    tab.forgive(401)
