"""Times each main feature through each interface, at one size and at ten times it.

    client/python/install-test-env
    .cache/python-env/bin/python tests/bench/interfaces.py ROWS.npy QUERIES.npy

Each interface and size gets a new server, and runs the features in order, each once the server is
idle. A time includes the caller's own work: starting the CLI, or encoding and parsing in Python.
Texts and payloads are made up.
"""

import argparse
import base64
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import ExitStack, closing
from functools import partial
from http.client import HTTPConnection
from pathlib import Path
from typing import Any, NamedTuple

import isotrope
import numpy as np
import orjson

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "e2e"))
from support.paths import BIN
from support.programs import Server

BATCH, SINGLES, HTTP_ROWS = 1000, 100, 2000
TITLES = {"cli": "CLI", "python": "Python", "http": "HTTP"}
RECENT = {"year": {"$gte": 2020}}
CONTENT = {"with_text": True, "with_payload": True}


def made_up_texts(count: int, words: int) -> list[str]:
    """Ranks are log-uniform, which is Zipf's law."""
    ranks = (50_000 ** np.random.default_rng(words).random((count, words))).astype(int)
    return [" ".join(f"w{rank}" for rank in row) for row in ranks.tolist()]


class Data:
    """The records and queries, in memory and as files in `folder`."""

    def __init__(self, rows: np.ndarray, queries: np.ndarray, folder: Path) -> None:
        self.rows, self.queries, self.folder = rows, queries, folder
        self.ids = [f"r{row}" for row in range(len(rows))]
        self.some_ids = self.ids[:: len(rows) // BATCH][:BATCH]
        self.texts, self.questions = made_up_texts(len(rows), 30), made_up_texts(len(queries), 4)
        centred = rows - rows.mean(axis=0)
        topics = (centred @ centred[:: len(rows) // 100].T).argmax(axis=1).tolist()
        self.payloads = [
            {"topic": topic, "doc": row // 4, "year": 2000 + row % 25}
            for row, topic in enumerate(topics)
        ]
        columns = zip(self.ids, self.texts, self.payloads, strict=True)
        self.records = [{"id": id, "text": text, "payload": of} for id, text, of in columns]
        np.save(folder / "rows.npy", rows)
        np.save(folder / "queries.npy", queries)
        pairs = zip(queries, self.questions, strict=True)
        self.hybrid_queries = [{"vector": vector, "text": text} for vector, text in pairs]
        for name, lines in (("records", self.records), ("hybrid", self.hybrid_queries)):
            (folder / f"{name}.jsonl").write_bytes(b"\n".join(map(to_json, lines)))


def to_json(value: object) -> bytes:
    return orjson.dumps(value, option=orjson.OPT_SERIALIZE_NUMPY)


class Interfaces:
    """The three ways to one server's collection."""

    def __init__(self, server: Server, data: Data, undo: ExitStack) -> None:
        self.data, self._server = data, server
        self.client = undo.enter_context(isotrope.Client(server.address, progress=False))
        self.docs = self.client.collection("docs")
        self._http = undo.enter_context(closing(HTTPConnection(server.http_address)))

    def cli(self, words: str, *more: str) -> None:
        command = [BIN / "isotrope", "--server", self._server.address, "--json", *words.split()]
        subprocess.run(
            [*command, *more], check=True, cwd=self.data.folder, stdout=subprocess.DEVNULL
        )

    def scroll(self) -> None:
        for page in self.docs.scroll(with_vector=True, page_size=BATCH):
            _ = page.ids, page.vectors, page.texts, page.payloads  # Each is parsed on first use.

    def post(self, method: str, **fields: object) -> Any:
        body = to_json(fields if "Backup" in method else {"collection": "docs", **fields})
        self._http.request("POST", f"/v1/{method}", body, {"Content-Type": "application/json"})
        reply = self._http.getresponse()
        if reply.status != 200:
            raise RuntimeError(f"{method}: {reply.read().decode()}")
        return orjson.loads(reply.read())

    def post_job(self, method: str, **fields: object) -> None:
        job = self.post(method, **fields)["job"]
        while "end_time" not in job:
            job = self.post("GetJob", id=job["id"], wait_ms=1000)["job"]
        if job["error"]:
            raise RuntimeError(f"{method}: {job['error']}")
        if job["reported"]:
            self.post("GetReport", job=job["id"])

    def post_search(self, **options: object) -> None:
        queries = [{"vector": vector} for vector in self.data.queries]
        self.post("Search", queries=queries, **CONTENT, **options)

    def post_records(self) -> None:
        self.post("CreateCollection", dimension=self.data.rows.shape[1])
        for start in range(0, len(self.data.rows), HTTP_ROWS):
            part = slice(start, start + HTTP_ROWS)
            pairs = zip(self.data.records[part], self.data.rows[part], strict=True)
            self.post("Upsert", records=[{**record, "vector": row} for record, row in pairs])

    def post_scroll(self) -> None:
        page = partial(self.post, "Scroll", limit=BATCH, with_vector=True)
        last = ""
        while last := page(after_id=last)["next_after_id"]:
            pass

    def post_backup(self) -> None:
        started, last = self.post("StartBackup"), False
        with (self.data.folder / "http.backup").open("wb") as file:
            while not last:
                part = self.post("ReadBackup", **started, offset=file.tell())
                file.write(base64.b64decode(part["data"]))
                last = part["last"]
            file.flush()
            os.fsync(file.fileno())

    def settle(self) -> None:
        """Waits until the server's threads have used no CPU for a moment."""
        self._http.close()  # Or the server would, after five idle seconds.
        stat, before = Path(f"/proc/{self._server.pid}/stat"), None
        while (now := stat.read_text().split()[13:15]) != before:
            before = now
            time.sleep(0.05)


class Feature(NamedTuple):
    cli: Callable[[Interfaces], object]
    python: Callable[[Interfaces], object]
    http: Callable[[Interfaces], object]


def search(flags: list[str], python: dict[str, Any], http: dict[str, Any]) -> Feature:
    return Feature(
        lambda by: by.cli("search docs --queries queries.npy", *flags),
        lambda by: by.docs.search_batch(by.data.queries, **python).ids,
        lambda by: by.post_search(**http),
    )


LABELS = {"label_field": "topic", "sample": BATCH}
LABEL_FLAGS = f"--label-field topic --sample {BATCH}"
FEATURES = {
    "Load": Feature(
        lambda by: by.cli("load docs rows.npy --records records.jsonl"),
        lambda by: by.docs.upsert(by.data.ids, by.data.rows, by.data.texts, by.data.payloads),
        Interfaces.post_records,
    ),
    f"Get {BATCH:,}": Feature(
        lambda by: by.cli("get docs --vectors", *by.data.some_ids),
        lambda by: by.docs.get(by.data.some_ids, with_vector=True).vectors,
        lambda by: by.post("Get", ids=by.data.some_ids, with_vector=True),
    ),
    "Export or scroll": Feature(
        lambda by: by.cli("export docs exported.npy"),
        Interfaces.scroll,
        Interfaces.post_scroll,
    ),
    "Diagnose": Feature(
        lambda by: by.cli("diagnose docs"),
        lambda by: by.docs.diagnose(),
        lambda by: by.post("Diagnose"),
    ),
    "Drift": Feature(
        lambda by: by.cli("drift docs"),
        lambda by: by.docs.drift(),
        lambda by: by.post("MeasureDrift"),
    ),
    "Fit `zca` and promote": Feature(
        lambda by: (by.cli("fit docs zca"), by.cli("promote docs 2")),
        lambda by: by.docs.promote(by.docs.fit("zca")),
        lambda by: (by.post_job("Fit", spec="zca"), by.post("Promote", version="2")),
    ),
    "Statistics": Feature(
        lambda by: by.cli("stats docs"),
        lambda by: by.docs.statistics(),
        lambda by: by.post("GetStatistics"),
    ),
    "Threshold": Feature(
        lambda by: by.cli("threshold docs --z 4"),
        lambda by: by.docs.threshold(z=4),
        lambda by: by.post("ConvertThreshold", z=4),
    ),
    f"{SINGLES} single searches": Feature(
        lambda by: [by.cli("search docs --id", id) for id in by.data.some_ids[:SINGLES]],
        lambda by: [list(by.docs.search(id=id)) for id in by.data.some_ids[:SINGLES]],
        lambda by: [
            by.post("Search", queries=[{"id": id}], **CONTENT) for id in by.data.some_ids[:SINGLES]
        ],
    ),
    f"A batch of {BATCH:,} searches": search([], {}, {}),
    "The same, filtered to a fifth": search(
        ["--filter", to_json(RECENT).decode()], {"filter": RECENT}, {"filter": RECENT}
    ),
    "The same, grouped": search(
        ["--group-by", "doc"], {"group_by": "doc"}, {"grouping": {"field": "doc"}}
    ),
    "The same, hybrid": Feature(
        lambda by: by.cli("search docs --queries hybrid.jsonl --by both"),
        lambda by: by.docs.search_batch(by.data.queries, texts=by.data.questions).ids,
        lambda by: by.post("Search", queries=by.data.hybrid_queries, **CONTENT),
    ),
    "Duplicates": Feature(
        lambda by: by.cli("duplicates docs --min-cosine 0.9"),
        lambda by: by.docs.find_duplicates(min_cosine=0.9),
        lambda by: by.post_job("FindDuplicates", min_cosine=0.9),
    ),
    f"Evaluate {BATCH:,} queries": Feature(
        lambda by: by.cli(f"eval docs {LABEL_FLAGS}"),
        lambda by: by.docs.evaluate(isotrope.evaluation_set(**LABELS)),
        lambda by: by.post_job("Evaluate", study={"labels": LABELS}),
    ),
    "Tune on them": Feature(
        lambda by: by.cli("tune docs --dry-run"),
        lambda by: by.docs.tune(dry_run=True),
        lambda by: by.post_job("Tune", dry_run=True),
    ),
    "Backup": Feature(
        lambda by: by.cli("backup cli.backup"),
        lambda by: by.client.backup(by.data.folder / "python.backup"),
        Interfaces.post_backup,
    ),
    f"Delete {BATCH:,}": Feature(
        lambda by: by.cli("delete docs", *by.data.some_ids),
        lambda by: by.docs.delete(by.data.some_ids),
        lambda by: by.post("Delete", ids=by.data.some_ids),
    ),
}


def measure(interface: str, data: Data) -> dict[str, float]:
    """The milliseconds that each feature takes."""
    times = {}
    with ExitStack() as undo:
        server = Server(data.folder / interface, "--http", "127.0.0.1:0", "--log-level", "error")
        undo.callback(server.stop)
        by = Interfaces(server, data, undo)
        for name, feature in FEATURES.items():
            by.settle()
            start = time.perf_counter()
            getattr(feature, interface)(by)
            times[name] = 1000 * (time.perf_counter() - start)
    return times


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rows", type=Path)
    parser.add_argument("queries", type=Path)
    parser.add_argument("--count", type=int, default=5000, help="the smaller number of rows")
    parser.add_argument("--interfaces", nargs="+", choices=TITLES, default=TITLES)
    args = parser.parse_args()
    rows, queries = np.load(args.rows, mmap_mode="r"), np.load(args.queries)[:BATCH]
    if not BATCH <= args.count <= len(rows) // 10 or len(queries) < BATCH:
        parser.error(f"it takes {BATCH} queries, and a --count from that to a tenth of the rows")

    small, large = args.count, 10 * args.count
    times = {}
    for size in (small, large):
        chosen = np.random.default_rng(0).permutation(len(rows))[:size]
        with tempfile.TemporaryDirectory() as folder:
            data = Data(rows[chosen].astype(np.float32), queries.astype(np.float32), Path(folder))
            times |= {(interface, size): measure(interface, data) for interface in args.interfaces}

    print("| ms |", *(f"{TITLES[of]}: {small:,} | {large:,} | Growth |" for of in args.interfaces))
    print("|---|" + "--:|" * 3 * len(args.interfaces))
    for name in FEATURES:
        pairs = ((times[of, small][name], times[of, large][name]) for of in args.interfaces)
        print(f"| {name} |", *(f"{a:,.0f} | {b:,.0f} | {b / a:.1f} |" for a, b in pairs))


if __name__ == "__main__":
    main()
