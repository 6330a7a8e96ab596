"""Creates, describes and drops one collection."""

from isotrope import v1
from isotrope._api.base import Scope
from isotrope._steps import Steps, operation
from isotrope.errors import AbortedError, InvalidArgumentError, NotFoundError


class CollectionApi(Scope):
    @operation
    def create(self, dimension: int, *, tenant_field: str = "") -> Steps[v1.Collection]:
        """Creates it. The first write does so too, so this is only needed for `tenant_field`.

        Created through `for_tenant`, a collection has the tenant field "tenant".
        """
        request = v1.CreateCollectionRequest(
            dimension=dimension, tenant_field=tenant_field or ("tenant" if self.tenant else "")
        )
        return (yield from self._whole()._call(request)).collection

    @operation
    def describe(self) -> Steps[v1.Collection]:
        """Its dimension, count, live version and so on."""
        return (yield from self._call(v1.DescribeCollectionRequest())).collection

    @operation
    def exists(self) -> Steps[bool]:
        try:
            yield from CollectionApi.describe(self._whole())
        except NotFoundError:
            return False
        return True

    @operation
    def drop(self) -> Steps[None]:
        """Removes it, with its records and versions."""
        if self.tenant:
            raise InvalidArgumentError("drop would remove every tenant; use delete(all=True)")
        yield from self._call(v1.DropCollectionRequest())

    def _check_still(self, first: v1.Collection) -> Steps[None]:
        """Raises if the name has come to stand for another collection than `first`."""
        now = yield from CollectionApi.describe(self._whole())
        if (now.name, now.create_time) != (first.name, first.create_time):
            moved = now.name != first.name
            change = f"moved from {first.name} to {now.name}" if moved else "was made anew"
            raise AbortedError(f"{self.name} {change} while it was being read; start again")
