"""Writes and reads records."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from typing import TypeVar

from numpy.typing import ArrayLike

from isotrope import v1
from isotrope._api.collections import CollectionApi
from isotrope._api.upload import upload
from isotrope._inputs import Ids, Payloads, RecordColumns, Texts, as_ids, as_list
from isotrope._json import Filter, Payload, to_filter, to_json
from isotrope._steps import Steps, operation, paged
from isotrope.errors import AlreadyExistsError, InvalidArgumentError, NotFoundError
from isotrope.results import Records

T = TypeVar("T")

_IDS_PER_GET = 1024


class RecordApi(CollectionApi):
    @operation
    def upsert(
        self,
        ids: Ids,
        vectors: ArrayLike,
        texts: Texts | None = None,
        payloads: Payloads | None = None,
        *,
        keep_vectors: bool = False,
        dry_run: bool = False,
    ) -> Steps[v1.UpsertResponse]:
        """Adds records, replacing those with the same ids, and creates the collection if need be.

        `vectors` has a row for each id, and may be of any size. Each 3 MiB is stored atomically.
        """
        records = RecordColumns(ids, vectors, texts, payloads)
        if not records:
            return v1.UpsertResponse()
        settings = v1.UpsertRequest(keep_vectors=keep_vectors, dry_run=dry_run)
        self._fill(settings)

        def write() -> Steps[v1.UpsertResponse]:
            return upload(self._connection, settings, records)

        return (yield from write() if dry_run else self._creating(records, write))

    @operation
    def replace(
        self,
        filter: Filter,
        ids: Ids,
        vectors: ArrayLike,
        texts: Texts | None = None,
        payloads: Payloads | None = None,
    ) -> Steps[v1.ReplaceResponse]:
        """Atomically swaps the records that match for these, which must match too."""
        records = RecordColumns(ids, vectors, texts, payloads)
        request = v1.ReplaceRequest(filter=to_filter(filter))
        encoded = records.encode(request.RECORDS_FIELD_NUMBER)
        return self._creating(records, lambda: self._call(request, encoded))

    @operation
    def update_payload(
        self,
        payload: Payload,
        ids: Ids | None = None,
        *,
        filter: Filter | None = None,
        overwrite: bool = False,
    ) -> Steps[v1.UpdatePayloadResponse]:
        """Merges `payload` into that of each chosen record. None removes a field."""
        request = v1.UpdatePayloadRequest(
            ids=None if ids is None else as_ids(ids),
            filter=to_filter(filter),
            payload=to_json(payload, "the payload"),
            overwrite=overwrite,
        )
        if ids is not None and not request.ids:  # The server would go by the filter alone.
            return v1.UpdatePayloadResponse()
        return (yield from self._call(request))

    @operation
    def delete(
        self, ids: Ids | None = None, *, filter: Filter | None = None, all: bool = False
    ) -> Steps[int]:
        """Removes records by id, by filter or by both, and returns how many there were."""
        if ids is None and not filter and not all:
            raise InvalidArgumentError("delete needs ids, a filter with a condition, or all=True")
        request = v1.DeleteRequest(
            ids=None if ids is None else as_ids(ids), filter=to_filter(filter), all=all
        )
        if ids is not None and not request.ids:  # The server would go by the filter alone.
            return 0
        return (yield from self._call(request)).deleted

    @operation
    def count(self, filter: Filter | None = None) -> Steps[int]:
        return (yield from self._call(v1.CountRequest(filter=to_filter(filter)))).count

    @operation
    def get(
        self,
        ids: Ids,
        *,
        with_vector: bool = False,
        with_text: bool = True,
        with_payload: bool = True,
        payload_fields: Sequence[str] = (),
    ) -> Steps[Records]:
        """The records that exist, in the order asked."""
        wanted, found = as_ids(ids), v1.GetResponse()
        for start in range(0, len(wanted), _IDS_PER_GET):
            request = v1.GetRequest(
                ids=wanted[start : start + _IDS_PER_GET],
                with_vector=with_vector,
                without_text=not with_text,
                without_payload=not with_payload,
                payload_fields=as_list(payload_fields),
            )
            found.MergeFrom((yield from self._call(request)))
        return Records(found)

    @paged
    def scroll(
        self,
        filter: Filter | None = None,
        *,
        after_id: str = "",
        page_size: int = 1000,
        with_vector: bool = False,
        with_text: bool = True,
        with_payload: bool = True,
        payload_fields: Sequence[str] = (),
    ) -> Iterator[Steps[Records]]:
        """Every record that matches, in byte order of id, a page at a time.

        AbortedError if an alias moves between pages, or the collection is made anew.
        """
        request = v1.ScrollRequest(
            filter=to_filter(filter),
            after_id=after_id,
            limit=page_size,
            with_vector=with_vector,
            without_text=not with_text,
            without_payload=not with_payload,
            payload_fields=as_list(payload_fields),
        )

        first = v1.Collection()

        def page() -> Steps[Records]:
            is_first = not first.name
            if is_first:
                first.CopyFrom((yield from CollectionApi.describe(self._whole())))
            reply = yield from self._call(request)
            if not is_first:
                yield from self._check_still(first)
            request.after_id = reply.next_after_id
            return Records(reply)

        yield page()
        while request.after_id:
            yield page()

    def _creating(self, records: RecordColumns, write: Callable[[], Steps[T]]) -> Steps[T]:
        try:
            return (yield from write())
        except NotFoundError as error:
            # With a note, it was dropped in the middle of the upload.
            if not records or hasattr(error, "__notes__"):
                raise
        with suppress(AlreadyExistsError):  # Another writer came first.
            yield from CollectionApi.create(self, records.vectors.shape[1])
        return (yield from write())
