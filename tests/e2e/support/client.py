"""A thin gRPC client: every RPC by name, and shorthands for those that take vectors."""

import contextlib
import functools
import itertools
import re
import time

import grpc
import numpy as np
import pytest

from support.programs import PATIENCE_SECONDS
from support.stubs import SERVICES, pb

_FLOATS_PER_BATCH = 500_000  # Half of gRPC's 4 MiB limit.
_collection_numbers = itertools.count()


class Api:
    """`api.Count(collection="a")` sends a CountRequest. Nested messages may be dicts."""

    def __init__(self, server, key=None):
        self._server = server
        self._metadata = [("authorization", f"Bearer {key}")] if key else None
        self.connect()

    def connect(self):
        """Follows the server to its current address."""
        options = [("grpc.max_receive_message_length", -1), ("grpc.enable_http_proxy", 0)]
        # On a cluster, each call goes to the next node.
        options += [("grpc.lb_policy_name", "round_robin"), ("grpc.max_reconnect_backoff_ms", 200)]
        target = getattr(self._server, "every_node", self._server.address)
        self.channel = grpc.insecure_channel(target, options)
        for service, stub_class in SERVICES.items():
            stub = stub_class(self.channel)
            for method in service.methods:
                rpc = functools.partial(
                    getattr(stub, method.name), timeout=PATIENCE_SECONDS, metadata=self._metadata
                )
                request = getattr(pb, method.input_type.name)
                setattr(self, method.name, rpc if method.client_streaming else _unary(rpc, request))

    def create(self, dimension, **options):
        """An empty collection with a new name."""
        name = f"collection-{next(_collection_numbers)}"
        self.CreateCollection(collection=name, dimension=dimension, **options)
        return Collection(self, name)

    def load(self, vectors, **options):
        """A new collection in which row i has the id `str(i)`."""
        collection = self.create(np.shape(vectors)[1], **options)
        collection.upsert(vectors, **options)
        return collection


def _unary(rpc, request):
    return lambda **fields: rpc(request(**fields))


class Collection:
    """`collection.Count()` is `api.Count(collection=collection.name)`."""

    def __init__(self, api, name):
        self.api = api
        self.name = name

    def __getattr__(self, rpc):
        return functools.partial(getattr(self.api, rpc), collection=self.name)

    def upsert(self, vectors, ids=None, **options):
        """Writes in as few batches as fit, and returns the last reply."""
        records = as_records(vectors, ids)
        step = _FLOATS_PER_BATCH // len(records[0].vector)
        for start in range(0, len(records), step):
            reply = self.Upsert(records=records[start : start + step], **options)
        return reply

    def search(self, queries, **options):
        return self.Search(queries=as_queries(queries), **options)

    def search_one(self, query, **options):
        return self.search([query], **options).results[0]

    def apply(self, vectors, **options):
        reply = self.Apply(vectors=as_vectors(vectors), **options)
        return np.array([vector.values for vector in reply.vectors])

    def version(self, version=""):
        return self.DescribeVersion(version=version).version

    def stored(self):
        """Every record, by id."""
        records, after_id = {}, ""
        while True:
            page = self.Scroll(after_id=after_id, limit=1000, with_vector=True)
            records.update((record.id, record) for record in page.records)
            if not (after_id := page.next_after_id):
                return records

    def wait(self, job):
        """The job once it has ended."""

        def ended():
            latest = self.GetJob(id=job.id, wait_ms=1000).job
            return latest.state not in (pb.JOB_STATE_QUEUED, pb.JOB_STATE_RUNNING) and latest

        return eventually(ended)

    def version_made_by(self, job):
        """Waits, and returns the version as requests name it. A failed job raises JobError."""
        job = self.wait(job)
        if job.state != pb.JOB_STATE_SUCCEEDED:
            raise JobError(job)
        return str(job.version)

    def fit(self, spec, **options):
        return self.version_made_by(self.Fit(spec=spec, **options).job)

    def import_version(self, safetensors, **options):
        return self.version_made_by(self.ImportVersion(safetensors=safetensors, **options).job)


class JobError(grpc.RpcError):
    """A job's failure in the shape of a call's, since a cause may surface as either."""

    def __init__(self, job):
        super().__init__(job.error)
        self._job = job

    def code(self):
        return next(code for code in grpc.StatusCode if code.value[0] == self._job.error_code)

    def details(self):
        return self._job.error


def as_vectors(vectors):
    return [pb.Vector(values=row) for row in np.asarray(vectors).tolist()]


def as_query(query):
    """A string is a stored record's id, and anything else a vector."""
    return pb.Query(id=query) if isinstance(query, str) else pb.Query(vector=as_vectors([query])[0])


def as_queries(queries):
    return [as_query(query) for query in queries]


def as_records(vectors, ids=None):
    rows = np.asarray(vectors).tolist()
    ids = range(len(rows)) if ids is None else ids
    return [pb.Record(id=str(id_), vector=row) for id_, row in zip(ids, rows, strict=True)]


def ids_of(result):
    return [hit.id for hit in result.hits]


def scored_hits(reply):
    """The (id, cosine) pairs of each query, for comparing replies bit for bit."""
    return [[(hit.id, hit.cosine) for hit in result.hits] for result in reply.results]


@contextlib.contextmanager
def fails(code, *mentions):
    """Expects this gRPC status, with a message that has each of `mentions` as a word."""
    with pytest.raises(grpc.RpcError) as caught:
        yield
    message = caught.value.details()
    assert caught.value.code().name == code, message
    for mention in mentions:
        assert re.search(rf"\b{re.escape(str(mention))}\b", message, re.IGNORECASE), message


def eventually(condition):
    """Polls until `condition()` is true, and returns its value."""
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not (value := condition()):
        assert time.monotonic() < deadline, "the server never reached the expected state"
        time.sleep(0.005)
    return value
