"""A mixed load from many clients, with refits and promotions, checked against a model.

It starts its own server, and fails at the first error or wrong answer, or if memory is not level.
Each client writes only its own records, so it knows them exactly. A vector follows from its id and
the generation in its payload, so every hit can be checked, whoever wrote it.
"""

import argparse
import collections
import functools
import itertools
import json
import os
import sys
import tempfile
import threading
import time
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait
from pathlib import Path

os.environ["OPENBLAS_NUM_THREADS"] = "1"
import numpy as np
import safetensors.numpy

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "e2e"))
from support import oracle
from support.client import Api, Collection
from support.programs import Server
from support.stubs import pb

DIMENSION, TOPICS, K = 128, 200, 10
SHARED_RECORDS, IDS_EACH = 20_000, 200
SHARED = 1 << 20  # The owner of the records that never change.
SPECS = ["abtt:k=2", "zca", "center", "pca:dims=96"]
WIDTHS = np.arange(1, DIMENSION + 1) ** -0.3
CENTRES = np.random.default_rng(0).standard_normal((TOPICS, DIMENSION))
LEAST_RECALL, MOST_GROWTH = 0.95, 1.1


def vector_of(owner, number, generation):
    noise = np.random.default_rng([owner, number, generation]).standard_normal(DIMENSION)
    return ((CENTRES[number % TOPICS] + 0.7 * noise) * WIDTHS + 1).astype(np.float32)


def record_of(owner, number, generation):
    payload = json.dumps({"owner": owner, "generation": generation})
    vector = vector_of(owner, number, generation).tolist()
    return pb.Record(id=f"{owner}-{number}", vector=vector, payload=payload)


def origin_of(record):
    """A record's or a hit's owner, number and generation."""
    return *map(int, record.id.split("-")), json.loads(record.payload)["generation"]


class Versions:
    """Refits and promotes, and keeps each version's transform for the clients to check by."""

    def __init__(self, docs):
        self.docs = docs
        self.shared = np.array([vector_of(SHARED, i, 0) for i in range(SHARED_RECORDS)])
        self.transforms = {1: oracle.unit}
        self.counts = collections.Counter()
        self.shared_under = functools.lru_cache(4)(
            lambda version: self.transforms[version](self.shared).astype(np.float32)
        )

    def step(self, turn):
        version = self.docs.fit(SPECS[turn % len(SPECS)])
        tensors = safetensors.numpy.load(self.docs.ExportVersion(version=version).safetensors)
        mean, matrix = tensors["mean"], tensors["matrix"].astype(np.float64)
        self.transforms[int(version)] = lambda x: oracle.unit((oracle.unit(x) - mean) @ matrix.T)
        self.shared_under(int(version))
        self.docs.Promote(version=version)
        self.counts.update(["refits", "promotions"])
        if turn % 3 == 2:
            self.docs.Rollback()
            self.counts["rollbacks"] += 1
        if turn >= 3:
            self.docs.DeleteVersion(version=str(int(version) - 3))


class Client:
    def __init__(self, docs, owner, versions):
        self.docs, self.owner, self.versions = docs, owner, versions
        self.rng = np.random.default_rng(owner)
        self.mine = {"json": json.dumps({"owner": owner})}
        self.generations = itertools.count()
        self.model = {}  # The generation of each of its records.
        self.counts = collections.Counter()
        self.upsert(range(IDS_EACH * 3 // 4))  # Where upserts and deletions balance.

    def some_numbers(self):
        return self.rng.choice(IDS_EACH, 8, replace=False).tolist()

    def query(self):
        return vector_of(SHARED + 1, int(self.rng.integers(1 << 30)), 0)

    def upsert(self, numbers=None):
        written = {number: next(self.generations) for number in numbers or self.some_numbers()}
        reply = self.docs.Upsert(records=[record_of(self.owner, *item) for item in written.items()])
        assert reply.inserted == len(written.keys() - self.model.keys())
        self.model |= written

    def delete(self):
        numbers = self.some_numbers()
        reply = self.docs.Delete(ids=[f"{self.owner}-{number}" for number in numbers])
        assert reply.deleted == sum(self.model.pop(number, None) is not None for number in numbers)

    def get(self):
        numbers = self.some_numbers()
        reply = self.docs.Get(ids=[f"{self.owner}-{n}" for n in numbers], with_vector=True)
        held = [record_of(self.owner, n, self.model[n]) for n in numbers if n in self.model]
        assert list(reply.records) == held

    def count(self):
        assert self.docs.Count(filter=self.mine).count == len(self.model)

    def filtered_search(self):
        query = self.query()
        reply = self.docs.search([query], filter=self.mine, exact=True)
        transform = self.versions.transforms[reply.version]
        rows = transform([vector_of(self.owner, *item) for item in self.model.items()])
        ids = [f"{self.owner}-{number}" for number in self.model]
        oracle.assert_top_hits(reply.results[0], rows @ transform(query), ids=ids)

    def search(self):
        query = self.query()
        reply = self.docs.search([query], k=K, with_payload=True)
        hits, transform = reply.results[0].hits, self.versions.transforms[reply.version]
        origins, cosines = list(map(origin_of, hits)), [hit.cosine for hit in hits]
        assert len({hit.id for hit in hits}) == K
        assert cosines == sorted(cosines, reverse=True)
        unit_query = transform(query)
        assert cosines == oracle.near(transform([vector_of(*o) for o in origins]) @ unit_query)
        for owner, number, generation in origins:
            assert owner != self.owner or self.model.get(number) == generation, "a stale hit"
        scores = self.versions.shared_under(reply.version) @ unit_query.astype(np.float32)
        due = set(np.flatnonzero(scores > cosines[-1] + oracle.TOLERANCE).tolist())
        self.counts["due"] += len(due)
        self.counts["missed"] += len(due - {n for owner, n, _ in origins if owner == SHARED})

    def step(self, _turn):
        mix = {
            "search": 50,
            "filtered_search": 10,
            "get": 10,
            "count": 10,
            "upsert": 15,
            "delete": 5,
        }
        name = str(self.rng.choice(list(mix), p=np.array(list(mix.values())) / 100))
        getattr(self, name)()
        self.counts[name] += 1


def repeat(step, period, stop):
    """Calls `step` at random times, on average once in `period` seconds."""
    rng, due = np.random.default_rng(), time.monotonic()
    for turn in itertools.count():
        due += rng.uniform(0, 2 * period)
        if stop.wait(due - time.monotonic()):
            return
        step(turn)


def soak(server, options):
    docs = Api(server).create(DIMENSION)
    for start in range(0, SHARED_RECORDS, 2000):
        docs.Upsert(records=[record_of(SHARED, i, 0) for i in range(start, start + 2000)])
    versions = Versions(docs)
    clients = [
        Client(Collection(Api(server), docs.name), owner, versions)
        for owner in range(options.clients)
    ]
    memory, stop = [], threading.Event()
    statm = Path(f"/proc/{server._process.pid}/statm")

    def weigh(_turn):
        memory.append(int(statm.read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE") / 2**20)

    work = [(client.step, options.clients / options.rate) for client in clients]
    work += [(versions.step, options.refit_seconds), (weigh, 0.5)]
    with ThreadPoolExecutor(len(work)) as pool:
        threads = [pool.submit(repeat, step, period, stop) for step, period in work]
        try:
            wait(threads, options.seconds, FIRST_EXCEPTION)
        finally:
            stop.set()
    for thread in threads:
        thread.result()

    stored = {origin_of(record) for record in docs.stored().values()}
    expected = {(client.owner, *item) for client in clients for item in client.model.items()}
    assert stored == expected | {(SHARED, i, 0) for i in range(SHARED_RECORDS)}
    assert not docs.api.CheckStore().damage

    counts = sum((client.counts for client in clients), collections.Counter())
    recall = 1 - counts.pop("missed", 0) / counts.pop("due")
    quarters = [round(float(np.median(part))) for part in np.array_split(memory, 4)]
    figures = {"calls": counts.total(), **counts, **versions.counts, "recall": round(recall, 4)}
    print(json.dumps(figures | {"median_mib_by_quarter": quarters, "peak_mib": round(max(memory))}))
    assert recall >= LEAST_RECALL
    # The first quarter is left for versions and caches to reach their usual number and size.
    assert quarters[3] <= MOST_GROWTH * quarters[1], "memory is not level"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=1200)
    parser.add_argument("--clients", type=int, default=64)
    parser.add_argument("--rate", type=float, default=200, help="most calls a second, in all")
    parser.add_argument("--refit-seconds", type=float, default=10)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as data:
        server = Server(data)
        try:
            soak(server, options)
            assert server.stop() == 0
        finally:
            server.kill()


if __name__ == "__main__":
    main()
