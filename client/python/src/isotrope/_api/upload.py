"""Sends an upsert of any size, as atomic batches pipelined over one stream."""

from collections import deque
from contextlib import closing

from isotrope import _wire, v1
from isotrope._api.base import numbered_as
from isotrope._connection import Connection, Stream
from isotrope._inputs import RecordColumns
from isotrope._progress import progress_bar
from isotrope._steps import Steps
from isotrope.errors import IsotropeError

# Each batch costs the server a sync, so they are large.
_BATCH_BYTES = 3 << 20
_BATCHES_IN_FLIGHT = 3
_RECORDS = v1.UpsertRequest.RECORDS_FIELD_NUMBER


def upload(
    connection: Connection, settings: v1.UpsertRequest, records: RecordColumns
) -> Steps[v1.UpsertResponse]:
    batches = records.batches(_BATCH_BYTES)
    if len(batches) < 2:
        return (yield from connection.call(settings, records.encode(_RECORDS)))

    yield from _try_out(connection, settings, records)
    total = v1.UpsertResponse()
    bar = progress_bar(connection.progress, "upsert", total=len(records), unit=" records")
    with closing(_Pipeline(connection, settings, records, batches)) as pipeline, bar:
        for batch in batches:
            try:
                with numbered_as(range(batch.start, batch.stop)):
                    result = yield from connection.retry(pipeline.next_result)
            except IsotropeError as error:
                if not settings.dry_run:
                    error.add_note(f"The first {batch.start} records are stored.")
                raise
            connection.revisions.observe(settings, result)
            total.revision = result.revision
            total.inserted += result.inserted
            total.replaced += result.replaced
            total.unchanged += result.unchanged
            bar.update(batch.stop - batch.start)
    return total


def _try_out(
    connection: Connection, settings: v1.UpsertRequest, records: RecordColumns
) -> Steps[None]:
    """A row that breaks a limit or has a bad tenant should stop the upload before it starts."""
    samples = [records.extremes()]
    described = yield from connection.call(
        v1.DescribeCollectionRequest(collection=settings.collection)
    )
    if field := described.collection.tenant_field:
        firsts = records.first_with_each(field)
        samples += [firsts[part] for part in records.batches(_BATCH_BYTES, firsts)]
    trial = v1.UpsertRequest(dry_run=True)
    trial.MergeFrom(settings)
    for rows in samples:
        with numbered_as(rows):
            yield from connection.call(trial, records.encode(_RECORDS, rows))


class _Pipeline:
    """Keeps a few batches ahead of the server. After an error it sends those again."""

    def __init__(
        self,
        connection: Connection,
        settings: v1.UpsertRequest,
        records: RecordColumns,
        batches: list[slice],
    ) -> None:
        self._connection = connection
        self._settings = settings.SerializeToString()
        self._records = records
        self._unacknowledged = deque(batches)
        self._sent = 0
        self._stream: Stream[v1.StreamUpsertResponse] | None = None

    def next_result(self) -> Steps[v1.UpsertResponse]:
        if self._stream is None:
            self._stream, self._sent = Stream(self._connection, v1.StreamUpsertRequest), 0
        while self._sent < min(_BATCHES_IN_FLIGHT, len(self._unacknowledged)):
            self._stream.send(self._request(self._unacknowledged[self._sent]))
            self._sent += 1
        try:
            reply = yield from self._stream.receive()
            if reply is None:
                raise self._connection.unavailable("it ended the stream")
        except IsotropeError:
            self.close()
            raise
        self._unacknowledged.popleft()
        self._sent -= 1
        return reply.result

    def close(self) -> None:
        if self._stream is not None:
            self._stream.close()
            self._stream = None

    def _request(self, rows: slice) -> bytes:
        parts = (self._settings, self._records.encode(_RECORDS, rows))
        columns = (_wire.strings([part]) for part in parts)
        return _wire.join(_wire.field(v1.StreamUpsertRequest.BATCH_FIELD_NUMBER, *columns))
