"""What every operation on a collection shares."""

import copy
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any, Literal, Self, cast

import numpy as np
from google.protobuf.message import Message
from numpy.typing import NDArray

from isotrope import v1
from isotrope._connection import Connection, Request, Response
from isotrope._steps import Steps, operation
from isotrope.errors import InvalidArgumentError, IsotropeError

# A version's number, a label, or what `fit` returned. Empty means "live".
VersionName = int | str | v1.Version
# "corpus", "query", or a reference set.
BaselineName = Literal["corpus", "query"] | v1.ReferenceSet | v1.BaselineChoice

# Large enough to keep the server busy, and far below its limit on a request.
READ_BYTES = 2 << 20


def version_name(version: VersionName) -> str:
    return str(version.number if isinstance(version, v1.Version) else version)


def enum_value(enum: Any, name: str | None) -> Any:
    """The value that `name` ends, such as METRIC_NDCG for "ndcg"."""
    prefix = enum.Name(0).removesuffix("UNSPECIFIED")
    values = {key.removeprefix(prefix).lower(): value for key, value in enum.items() if value}
    if name is not None and name not in values:
        raise InvalidArgumentError(f"{name!r} is not one of {', '.join(values)}")
    return values.get(name)


def one_of(**choices: object) -> dict[str, Any]:
    """The fields of a oneof, of which Protobuf would silently keep the last."""
    given = {name: value for name, value in choices.items() if value is not None}
    if len(given) != 1:
        raise InvalidArgumentError(f"give exactly one of {', '.join(choices)}")
    return given


def baseline_choice(baseline: BaselineName | None) -> v1.BaselineChoice | None:
    if isinstance(baseline, v1.ReferenceSet):
        return v1.BaselineChoice(reference_set=baseline.name)
    if isinstance(baseline, str):
        return v1.BaselineChoice(kind=enum_value(v1.BaselineKind, baseline))
    return baseline


@contextmanager
def numbered_as(rows: Sequence[int] | NDArray[np.intp]) -> Iterator[None]:
    """The server counts rows within one request. Errors should count as the caller does."""
    try:
        yield
    except IsotropeError as error:
        row = re.compile(r"^(record|query|vector) (\d+)")
        error.args = (row.sub(lambda found: f"{found[1]} {rows[int(found[2])]}", str(error)),)
        raise


class Scope:
    """A collection's name, with the encoder and the tenant that requests should name."""

    def __init__(self, connection: Connection, name: str, encoder: str, tenant: str = "") -> None:
        self._connection = connection
        self.name = name
        self.encoder = encoder
        self.tenant = tenant

    def __repr__(self) -> str:
        tenant = f", tenant={self.tenant!r}" if self.tenant else ""
        return f"{type(self).__name__}({self.name!r}{tenant})"

    def for_tenant(self, tenant: str | int) -> Self:
        """The same collection, as far as it holds this tenant's records.

        What concerns other tenants too, such as versions, jobs, drift and evaluation, raises.
        """
        # To the server an empty name would mean every tenant.
        if not isinstance(tenant, str | int | np.integer) or tenant == "":
            raise InvalidArgumentError(f"a tenant is a non-empty string or an int, not {tenant!r}")
        self._check_tenant(str(tenant))
        scoped = copy.copy(self)
        scoped.tenant = str(tenant)
        return scoped

    @operation
    def call(self, request: Request[Response]) -> Steps[Response]:
        """Sends any request of isotrope.v1, with this collection, encoder and tenant filled in."""
        return self._call(copy.copy(request))

    def _call(self, request: Request[Response], encoded: bytes = b"") -> Steps[Response]:
        self._fill(cast(Message, request))
        return self._connection.call(request, encoded)

    def _whole(self) -> Self:
        """Without the tenant, for the few steps whose callers see nothing of another one's."""
        whole = copy.copy(self)
        whole.tenant = ""
        return whole

    def _check_tenant(self, named: str) -> None:
        if self.tenant and named not in ("", self.tenant):
            raise InvalidArgumentError(f"this handle is for tenant {self.tenant!r}, not {named!r}")

    def _fill(self, request: Message) -> None:
        # A fit may learn from one tenant, but its version serves them all.
        if self.tenant and (not hasattr(request, "tenant") or isinstance(request, v1.FitRequest)):
            raise InvalidArgumentError(
                f"{type(request).__name__.removesuffix('Request')} concerns every tenant, and this "
                f"handle is for {self.tenant!r} alone; use the collection without for_tenant"
            )
        self._check_tenant(getattr(request, "tenant", ""))
        scope = {"collection": self.name, "encoder": self.encoder, "tenant": self.tenant}
        for field, value in scope.items():
            if value and hasattr(request, field):
                setattr(request, field, value)
