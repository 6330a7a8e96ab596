"""Times each page of the console in Chromium, and search over HTTP beside gRPC.

A page is usable once everything on it is drawn but the parts that say they take long, and complete
once those are too. Cold is a new browser profile just after a write, so that neither it nor the
server has anything at hand; warm is a click on the page's link after that. Run it with
.cache/check-env/bin/python.
"""

import argparse
import http.client
import json
import statistics
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
from playwright.sync_api import Browser

ROOT = Path(__file__).resolve().parents[2]
sys.path.insert(0, str(ROOT / "tests" / "e2e"))
from support import labelled  # noqa: E402
from support.browser import Tab, chromium  # noqa: E402
from support.client import Api, Collection, as_queries, as_records  # noqa: E402
from support.programs import Cli, Server  # noqa: E402

ROUTES = ["", "docs/diagnosis", "docs/thresholds", "docs/versions", "docs/search"]
ROUTES += ["docs/search?record=7", "docs/experiments"]
LABELLED_QUERIES = 200

# Times are the page's own, from the start of the navigation or from `since`.
WATCH = """
window.watch = async (since) => {
  const frame = () => new Promise(requestAnimationFrame);
  const until = async (busy) => {
    do await frame();
    while (!document.querySelector("main > *") || document.querySelector(busy));
    return Math.round(performance.now() - since);
  };
  return [await until("[aria-busy]:not([data-slow])"), await until("[aria-busy]")];
};
window.cold = watch(0);
"""
FOLLOW_LINK = """async (hash) => {
  const since = performance.now();
  location.hash = hash;
  await new Promise((resolve) => addEventListener("hashchange", resolve));
  return watch(since);
}"""


def prepare(server: Server, rows: Path, queries: np.ndarray) -> Collection:
    """Gives every page something to show. Each query's answer is its nearest raw neighbour."""
    Cli(server)("load", "docs", rows)
    docs = Collection(Api(server), "docs")
    docs.Promote(version=docs.fit("zca"))
    asked = queries[:LABELLED_QUERIES]
    answers = [result.hits[0].id for result in docs.search(asked, version="1").results]
    docs.PutEvaluationSet(name="nearest", labels=labelled.questions(asked, answers))
    labelled.evaluate(docs, "1", "2")
    for version in ("1", "2"):
        docs.FitProbability(version=version)
    docs.StartExperiment(name="trial", challengers=[{"version": "1"}])
    return docs


def time_page(browser: Browser, address: str, route: str) -> list[int]:
    """Milliseconds until usable and until complete: cold, and then warm."""
    tab = Tab(browser, address, viewport={"width": 1280, "height": 900})
    tab.add_init_script(WATCH)
    tab.goto(f"http://{address}/#/{route}", wait_until="commit")
    cold = tab.evaluate("cold")
    tab.evaluate(FOLLOW_LINK, "#/?name=none")
    warm = tab.evaluate(FOLLOW_LINK, f"#/{route}")
    assert not tab.errors, tab.errors
    assert tab.get_by_role("alert").all_inner_texts() == []
    tab.context.close()
    return [*cold, *warm]


def time_searches(server: Server, docs: Collection, queries: np.ndarray) -> None:
    """One query at a time on one connection, with the client's encoding and decoding."""
    connection = http.client.HTTPConnection(server.http_address)

    def over_http(query: np.ndarray) -> list[str]:
        body = json.dumps({"collection": "docs", "queries": [{"vector": query.tolist()}]}).encode()
        connection.request("POST", "/v1/Search", body, {"Content-Type": "application/json"})
        return [hit["id"] for hit in json.load(connection.getresponse())["results"][0]["hits"]]

    def over_grpc(query: np.ndarray) -> list[str]:
        return [hit.id for hit in docs.Search(queries=as_queries([query])).results[0].hits]

    ways: dict[str, Callable[[np.ndarray], list[str]]] = {"gRPC": over_grpc, "HTTP": over_http}
    times: dict[str, list[float]] = {name: [] for name in ways}
    for query in queries:
        assert over_http(query) == over_grpc(query)  # So neither is the one to warm the caches.
        for name, search in ways.items():
            start = time.perf_counter()
            search(query)
            times[name].append(1000 * (time.perf_counter() - start))
    print("\n| Search, k = 10 | Median, ms | 99th percentile |\n|---|---|---|")
    for name, each in times.items():
        print(f"| {name} | {np.median(each):.2f} | {np.percentile(each, 99):.2f} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rows", type=Path, help="a .npy file, with NAME.queries.npy beside it")
    parser.add_argument("--repeats", type=int, default=5)
    args = parser.parse_args()
    queries = np.load(args.rows.with_suffix(".queries.npy"))[:1000]

    with tempfile.TemporaryDirectory() as data, chromium() as browser:
        server = Server(data, "--http", "127.0.0.1:0")
        try:
            docs = prepare(server, args.rows, queries)
            print(f"{docs.Count().count:,} records; median (and worst) of {args.repeats}, in ms\n")
            print("| Page | Cold: usable | complete | Warm: usable | complete |")
            print("|---|---|---|---|---|")
            for route in ROUTES:
                runs = []
                for repeat in range(args.repeats):
                    docs.Upsert(records=as_records([queries[repeat]], [f"new {route} {repeat}"]))
                    runs.append(time_page(browser, server.http_address, route))
                each = [
                    f"{statistics.median(ms):.0f} ({max(ms)})" for ms in zip(*runs, strict=True)
                ]
                print(f"| {route.removeprefix('docs/') or 'collections'} | {' | '.join(each)} |")
            time_searches(server, docs, queries)
        finally:
            server.stop()


if __name__ == "__main__":
    main()
