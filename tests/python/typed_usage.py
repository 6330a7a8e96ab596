"""What users' type checkers should see. mypy checks this file, and nothing runs it."""

from typing import assert_type

import isotrope
from isotrope import v1


def blocking(client: isotrope.Client) -> None:
    docs = client.collection("docs").for_tenant("acme")
    assert_type(docs.search([1.0, 2.0], k=5, min_z=4)[0].z, float | None)
    assert_type(next(docs.scroll()), isotrope.Records)
    assert_type(docs.fit("zca"), v1.Version)
    assert_type(client.call(v1.CountRequest()), v1.CountResponse)
    # Strict mode fails on an ignore that is not needed.
    docs.search([1.0], min_sigma=4)  # type: ignore[call-arg]
    docs.search([1.0], min_z="4")  # type: ignore[arg-type]


async def awaiting(client: isotrope.AsyncClient) -> None:
    docs = client.collection("docs").for_tenant("acme")
    assert_type(await docs.search([1.0, 2.0]), isotrope.Hits)
    assert_type(await docs.call(v1.CountRequest()), v1.CountResponse)
    async for page in docs.scroll():
        assert_type(page.ids, list[str])
    docs.count()  # type: ignore[unused-coroutine]
