"""The client of Isotrope, a vector-search service whose scores mean something.

docs = isotrope.Client().collection("docs")
docs.upsert(ids, vectors, texts, payloads)
for hit in docs.search(query, k=5, min_z=4, filter={"year": {"$gte": 2020}}):
    print(hit.z, hit.text)
"""

from isotrope import v1
from isotrope._api.evaluation import Tuned
from isotrope._api.search import SearchOptions
from isotrope.client import AsyncClient, AsyncCollection, Client, Collection
from isotrope.errors import (
    AbortedError,
    AlreadyExistsError,
    CancelledError,
    DataLossError,
    DeadlineExceededError,
    FailedPreconditionError,
    InvalidArgumentError,
    IsotropeError,
    NotFoundError,
    PermissionDeniedError,
    ResourceExhaustedError,
    UnauthenticatedError,
    UnavailableError,
)
from isotrope.frames import to_dict, to_frame
from isotrope.labels import evaluation_set
from isotrope.local import LocalServer
from isotrope.results import Hit, Hits, Record, Records, Results

__all__ = [
    "AbortedError",
    "AlreadyExistsError",
    "AsyncClient",
    "AsyncCollection",
    "CancelledError",
    "Client",
    "Collection",
    "DataLossError",
    "DeadlineExceededError",
    "FailedPreconditionError",
    "Hit",
    "Hits",
    "InvalidArgumentError",
    "IsotropeError",
    "LocalServer",
    "NotFoundError",
    "PermissionDeniedError",
    "Record",
    "Records",
    "ResourceExhaustedError",
    "Results",
    "SearchOptions",
    "Tuned",
    "UnauthenticatedError",
    "UnavailableError",
    "evaluation_set",
    "to_dict",
    "to_frame",
    "v1",
]
