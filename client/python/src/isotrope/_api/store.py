"""Backs up, checks and repairs everything that a server stores."""

import os
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import BinaryIO, NamedTuple

import google_crc32c

from isotrope import v1
from isotrope._connection import Connection
from isotrope._progress import progress_bar
from isotrope._settings import File
from isotrope._steps import Steps, off_loop, operation
from isotrope.errors import AlreadyExistsError, DataLossError, InvalidArgumentError

_SIGNATURE = b"isotrope backup "


class Backup(NamedTuple):
    """The file's size in bytes, and how many damaged things it lacks."""

    size: int
    left_out: int


def _check_replaceable(path: Path) -> None:
    if not path.is_file():
        raise InvalidArgumentError(f"{path} is not a regular file")
    with path.open("rb") as older:
        if older.read(len(_SIGNATURE)) not in (b"", _SIGNATURE):
            raise AlreadyExistsError(
                f"{path} exists and is not a backup; remove it, or choose another name"
            )


def _sync(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


class StoreApi:
    _connection: Connection

    @operation
    def backup(self, file: File, *, skip_damaged: bool = False) -> Steps[Backup]:
        """Saves what `isotrope-server --restore` takes. Only a whole file replaces an older one."""
        path = Path(file)
        if path.exists():
            _check_replaceable(path)
        with TemporaryDirectory(prefix=f"{path.name}.partial-", dir=path.parent) as folder:
            draft = Path(folder, path.name)
            draft.touch(0o600)
            with draft.open("wb") as out:
                saved = yield from self._download(out, skip_damaged)
            yield from off_loop(partial(_sync, draft))
            draft.replace(path)
        yield from off_loop(partial(_sync, path.parent))
        return saved

    @operation
    def check_store(self) -> Steps[list[v1.Damage]]:
        """Reads everything from the server's disk, and lists what is damaged."""
        return list((yield from self._connection.call(v1.CheckStoreRequest())).damage)

    @operation
    def repair_store(self) -> Steps[list[v1.Damage]]:
        """Writes damaged records again from memory, and removes whatever else is damaged."""
        return list((yield from self._connection.call(v1.RepairStoreRequest())).repaired)

    def _download(self, out: BinaryIO, skip_damaged: bool) -> Steps[Backup]:
        started = yield from self._connection.call(v1.StartBackupRequest(skip_damaged=skip_damaged))
        request = v1.ReadBackupRequest(backup_id=started.backup_id)
        part, checksum = v1.ReadBackupResponse(), 0
        with progress_bar(self._connection.progress, "backup", unit="B", unit_scale=True) as bar:
            while not part.last:
                part = yield from self._connection.call(request)
                checksum = google_crc32c.extend(checksum, part.data)
                if checksum != part.checksum:
                    raise DataLossError("the backup did not arrive as the server sent it")
                written = yield from off_loop(partial(out.write, part.data))
                request.offset += written
                bar.update(written)
        return Backup(request.offset, part.left_out)
