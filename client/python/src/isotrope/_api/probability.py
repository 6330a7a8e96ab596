"""Turns z into a probability of relevance."""

from isotrope import v1
from isotrope._api.base import BaselineName, Scope, VersionName, baseline_choice, version_name
from isotrope._inputs import Ids, as_ids
from isotrope._steps import Steps, operation
from isotrope.errors import InvalidArgumentError
from isotrope.results import Hits


class ProbabilityApi(Scope):
    @operation
    def fit_probability(
        self,
        set: str = "",
        *,
        version: VersionName = "",
        feedback: bool = False,
        k: int | None = None,
        baseline: BaselineName | None = None,
        width: float | None = None,
        dry_run: bool = False,
    ) -> Steps[v1.ProbabilityCurve]:
        """Fits on a stored set, or on `record_relevance`. Hits then carry `probability`."""
        request = v1.FitProbabilityRequest(
            set=set,
            version=version_name(version),
            feedback=feedback,
            k=k,
            baseline=baseline_choice(baseline),
            width=width,
            dry_run=dry_run,
        )
        return (yield from self._call(request)).curve

    @operation
    def probability(self, version: VersionName = "") -> Steps[v1.ProbabilityCurve | None]:
        reply = yield from self._call(v1.GetProbabilityRequest(version=version_name(version)))
        return reply.curve if reply.HasField("curve") else None

    @operation
    def delete_probability(self, version: VersionName = "") -> Steps[None]:
        """Removes the version's curve, and the relevance recorded for it."""
        yield from self._call(v1.DeleteProbabilityRequest(version=version_name(version)))

    @operation
    def record_relevance(self, query: str, hits: Hits, relevant: Ids) -> Steps[None]:
        """Records that these of `hits` were relevant and the rest not. `query` names the search."""
        chosen = set(as_ids(relevant))
        if strangers := chosen.difference(hits.ids):
            raise InvalidArgumentError(f"{min(strangers)!r} is not among the hits")
        baseline = hits.baseline
        request = v1.RecordRelevanceRequest(
            version=str(hits.version),
            baseline=v1.BaselineChoice(kind=baseline.kind, reference_set=baseline.reference_set),
            hits=[
                v1.Relevance(query=query, id=hit.id, z=hit.z, relevant=hit.id in chosen)
                for hit in hits
            ],
        )
        if hits:
            yield from self._call(request)
