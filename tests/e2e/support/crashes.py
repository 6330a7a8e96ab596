"""Random operations against a simple model, cut short by kill -9 again and again."""

import copy
import dataclasses
import json
import subprocess
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import grpc
import numpy as np

from support import oracle
from support.client import Api, Collection, as_vectors
from support.data import cone
from support.programs import server_command
from support.stubs import pb

DIMENSION = 8
WRITERS = 3


@dataclasses.dataclass
class Model:
    """What one collection should hold."""

    exists: bool = False
    aliased: bool = False
    records: dict = dataclasses.field(default_factory=dict)  # An id's vector, text and payload.
    versions: list = dataclasses.field(default_factory=lambda: [1])
    labels: dict = dataclasses.field(default_factory=lambda: {"live": 1})
    reference_sets: set = dataclasses.field(default_factory=set)
    last_version: int = dataclasses.field(default=1, compare=False)


def observe(docs):
    """The model that the server's answers describe."""
    if docs.name not in [one.name for one in docs.api.ListCollections().collections]:
        return Model()
    stored, versions = docs.stored(), docs.ListVersions().versions
    if stored:  # The index must agree with the records.
        rows = oracle.unit([record.vector for record in stored.values()])
        query = next(iter(stored.values())).vector
        oracle.assert_top_hits(
            docs.search_one(list(query), version="1"), rows @ rows[0], ids=stored
        )
    return Model(
        exists=True,
        aliased=docs.name in [alias.collection for alias in docs.api.ListAliases().aliases],
        records={r.id: (list(r.vector), r.text, json.loads(r.payload)) for r in stored.values()},
        versions=[version.number for version in versions],
        labels={label: version.number for version in versions for label in version.labels},
        reference_sets={one.name for one in docs.ListReferenceSets().reference_sets},
    )


def new_records(model, ids, group, rng):
    records = []
    for id_, vector in zip(ids, cone(rng, len(ids), DIMENSION).tolist(), strict=True):
        text = "x" * rng.choice([0, 100, 20_000], p=[0.5, 0.45, 0.05])
        model.records[id_] = (vector, text, {"group": group})
        records.append(pb.Record(id=id_, vector=vector, text=text, payload=f'{{"group":{group}}}'))
    return records


def change_records(docs, model, rng):
    ids = rng.choice(60, rng.integers(1, 12), replace=False).astype(str).tolist()
    group, choice = int(rng.integers(6)), rng.random()
    in_group = [id_ for id_, (*_, payload) in model.records.items() if payload["group"] == group]
    where = {"json": json.dumps({"group": group})}
    if choice < 0.6:
        records = new_records(model, ids, group, rng)
        return lambda: docs.Upsert(records=records)
    if choice < 0.7:
        for id_ in in_group:
            model.records[id_][2]["group"] = 0
        return lambda: docs.UpdatePayload(filter=where, payload='{"group":0}')
    for id_ in in_group if choice < 0.8 else ids:
        model.records.pop(id_, None)
    if choice < 0.8:
        records = new_records(model, ids, group, rng)
        return lambda: docs.Replace(filter=where, records=records)
    return lambda: docs.Delete(ids=ids)


def change_catalogue(docs, model, rng):
    version, choice = int(rng.choice(model.versions)), rng.random()
    if choice < 0.2 and len(model.records) > DIMENSION and len(model.versions) < 5:
        model.last_version += 1
        model.versions.append(model.last_version)
        return lambda: docs.fit("center")
    if choice < 0.4 and version not in (1, *model.labels.values()):
        model.versions.remove(version)
        return lambda: docs.DeleteVersion(version=str(version))
    if choice < 0.55:
        model.labels["live"] = version
        return lambda: docs.Promote(version=str(version))
    if choice < 0.7:
        model.labels["canary"] = version
        return lambda: docs.SetLabel(label="canary", version=str(version))
    if choice < 0.8:
        name, vectors = f"set{rng.integers(20)}", as_vectors(cone(rng, 3, DIMENSION))
        model.reference_sets.add(name)
        return lambda: docs.PutReferenceSet(name=name, vectors=vectors)
    if choice < 0.95 or model.aliased:
        model.aliased = not model.aliased
        rpc = docs.SetAlias if model.aliased else docs.api.DeleteAlias
        return lambda: rpc(alias=f"{docs.name}-alias")
    vars(model).update(vars(Model()))
    return docs.DropCollection


class Writer:
    """Changes its own collection, with at most one call in flight."""

    def __init__(self, docs, rng):
        self.docs, self.rng = docs, rng
        self.acknowledged = self.in_flight = Model()
        self.writes = self.landed_unacknowledged = 0

    def write_until(self, killed):
        while True:
            self.in_flight = model = copy.deepcopy(self.acknowledged)
            if not model.exists:
                model.exists = True
                call = lambda: self.docs.CreateCollection(dimension=DIMENSION)  # noqa: E731
            else:
                change = change_records if self.rng.random() < 0.7 else change_catalogue
                call = change(self.docs, model, self.rng)
            try:
                call()
            except grpc.RpcError:
                if killed.is_set():
                    return
                raise
            self.acknowledged = model
            self.writes += 1

    def check(self):
        found = observe(self.docs)
        if found != self.acknowledged:
            assert found == self.in_flight, "an acknowledged write is lost, or one is half applied"
            self.acknowledged = self.in_flight
            self.landed_unacknowledged += 1


def kill_while_starting(server, delay):
    with subprocess.Popen(server_command(server.data), stdout=subprocess.DEVNULL) as process:
        time.sleep(delay)
        process.kill()


def survive_kills(server, seed, kills):
    """Kills the server amid writes `kills` times. A tenth of the restarts are killed as well."""
    api = Api(server)
    rng, *others = np.random.default_rng(seed).spawn(1 + WRITERS)
    writers = [Writer(Collection(api, f"writer{i}"), other) for i, other in enumerate(others)]
    start_seconds = 0
    for turn in range(kills):
        killed = threading.Event()
        with ThreadPoolExecutor(WRITERS) as pool:
            threads = [pool.submit(writer.write_until, killed) for writer in writers]
            time.sleep(rng.uniform(0, 0.15))
            killed.set()
            server.kill()
        for thread in threads:
            thread.result()
        api.channel.close()
        if turn % 10 == 9:
            kill_while_starting(server, rng.uniform(0, start_seconds))
        began = time.monotonic()
        server.start()
        start_seconds = time.monotonic() - began
        api.connect()
        for writer in writers:
            writer.check()
        assert not api.CheckStore().damage
    return {
        "kills": kills,
        "kills_while_starting": kills // 10,
        "acknowledged": sum(writer.writes for writer in writers),
        "landed_unacknowledged": sum(writer.landed_unacknowledged for writer in writers),
    }
