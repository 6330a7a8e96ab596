"""Fits transforms, and chooses which one serves."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from isotrope import _wire, v1
from isotrope._api.base import READ_BYTES, VersionName, numbered_as, version_name
from isotrope._api.jobs import JobApi
from isotrope._columns import Columns
from isotrope._inputs import as_matrix, vector_field
from isotrope._json import Filter, to_filter
from isotrope._steps import Steps, operation


class VersionApi(JobApi):
    @operation
    def fit(
        self,
        spec: str,
        *,
        sample: int = 0,
        seed: int = 0,
        filter: Filter | None = None,
        tenant: str = "",
        source_collection: str = "",
        evaluation_set: str = "",
        index: str = "",
        recall_target: float | None = None,
    ) -> Steps[v1.Version]:
        """Fits a spec such as "zca" or "abtt:k=3", and waits until it can serve. No label moves."""
        request = v1.FitRequest(
            spec=spec,
            sample=sample,
            seed=seed,
            filter=to_filter(filter),
            tenant=tenant,
            source_collection=source_collection,
            evaluation_set=evaluation_set,
            index=v1.IndexOptions(kind=index, recall_target=recall_target),
        )
        return (yield from self._made_by((yield from self._call(request)).job))

    @operation
    def versions(self) -> Steps[list[v1.Version]]:
        return list((yield from self._call(v1.ListVersionsRequest())).versions)

    @operation
    def version(self, version: VersionName = "") -> Steps[v1.Version]:
        """Describes one version, by default the live one."""
        request = v1.DescribeVersionRequest(version=version_name(version))
        return (yield from self._call(request)).version

    @operation
    def promote(
        self,
        version: VersionName,
        *,
        force: bool = False,
        require_pass: bool = False,
        caller: str = "",
    ) -> Steps[v1.LabelMove]:
        """Makes it live, unless it fails on a stored evaluation set."""
        request = v1.PromoteRequest(
            version=version_name(version), force=force, require_pass=require_pass, caller=caller
        )
        return (yield from self._call(request)).move

    @operation
    def rollback(self, *, caller: str = "") -> Steps[v1.LabelMove]:
        """Undoes the last promotion."""
        return (yield from self._call(v1.RollbackRequest(caller=caller))).move

    @operation
    def set_label(
        self, label: str, version: VersionName, *, caller: str = ""
    ) -> Steps[v1.LabelMove]:
        request = v1.SetLabelRequest(label=label, version=version_name(version), caller=caller)
        return (yield from self._call(request)).move

    @operation
    def delete_label(self, label: str, *, caller: str = "") -> Steps[None]:
        yield from self._call(v1.DeleteLabelRequest(label=label, caller=caller))

    @operation
    def label_moves(self) -> Steps[list[v1.LabelMove]]:
        """Promotions, rollbacks and other moves, oldest first."""
        return list((yield from self._call(v1.ListLabelMovesRequest())).moves)

    @operation
    def delete_version(self, version: VersionName) -> Steps[None]:
        yield from self._call(v1.DeleteVersionRequest(version=version_name(version)))

    @operation
    def unload_version(self, version: VersionName) -> Steps[v1.Version]:
        """Frees its index, and keeps its matrix."""
        request = v1.UnloadVersionRequest(version=version_name(version))
        return (yield from self._call(request)).version

    @operation
    def load_version(self, version: VersionName) -> Steps[v1.Version]:
        """Builds its index again."""
        return (yield from self._call(v1.LoadVersionRequest(version=version_name(version)))).version

    @operation
    def apply(
        self, vectors: ArrayLike, version: VersionName = "", *, as_queries: bool = False
    ) -> Steps[NDArray[np.float32]]:
        """Transforms any number of vectors under one version, and gives a row for each."""
        matrix, parts = as_matrix(vectors), []
        request = v1.ApplyRequest(version=version_name(version), as_queries=as_queries)
        for rows in _wire.batches(np.full(len(matrix), 4 * matrix.shape[1]), READ_BYTES):
            encoded = _wire.join(vector_field(request.VECTORS_FIELD_NUMBER, matrix[rows]))
            with numbered_as(range(rows.start, rows.stop)):
                reply = yield from self._call(request, encoded)
            request.version = str(reply.version)
            parts.append(Columns(reply, ("vectors",), len(reply.vectors)).matrix("values"))
        return np.concatenate(parts) if parts else np.empty((0, 0), np.float32)

    @operation
    def export_version(self, version: VersionName = "") -> Steps[bytes]:
        """Its transform, as the contents of a safetensors file."""
        request = v1.ExportVersionRequest(version=version_name(version))
        return (yield from self._call(request)).safetensors

    @operation
    def import_version(
        self, safetensors: bytes, *, index: str = "", recall_target: float | None = None
    ) -> Steps[v1.Version]:
        """Makes a version of what `export_version` gave. No label moves."""
        options = v1.IndexOptions(kind=index, recall_target=recall_target)
        request = v1.ImportVersionRequest(safetensors=safetensors, index=options)
        return (yield from self._made_by((yield from self._call(request)).job))

    def _made_by(self, job: v1.Job) -> Steps[v1.Version]:
        job = yield from JobApi.wait(self, job)
        return (yield from VersionApi.version(self, job.version))
