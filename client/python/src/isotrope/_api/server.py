"""What concerns a whole server."""

from isotrope import v1
from isotrope._connection import Connection, Request, Response
from isotrope._steps import Steps, operation


class ServerApi:
    _connection: Connection

    @operation
    def call(self, request: Request[Response]) -> Steps[Response]:
        """Sends any request of isotrope.v1. Its type chooses the method."""
        return self._connection.call(request)

    @operation
    def collections(self) -> Steps[list[v1.Collection]]:
        return list((yield from self._connection.call(v1.ListCollectionsRequest())).collections)

    @operation
    def aliases(self) -> Steps[list[v1.Alias]]:
        return list((yield from self._connection.call(v1.ListAliasesRequest())).aliases)

    @operation
    def set_alias(self, alias: str, collection: str, *, reason: str = "") -> Steps[v1.Alias]:
        """Creates an alias, or moves it in one step."""
        request = v1.SetAliasRequest(alias=alias, collection=collection, reason=reason)
        return (yield from self._connection.call(request)).alias

    @operation
    def rollback_alias(self, alias: str, *, reason: str = "") -> Steps[v1.Alias]:
        """Moves an alias back to where it pointed before."""
        request = v1.RollbackAliasRequest(alias=alias, reason=reason)
        return (yield from self._connection.call(request)).alias

    @operation
    def delete_alias(self, alias: str) -> Steps[None]:
        yield from self._connection.call(v1.DeleteAliasRequest(alias=alias))
