"""Tells when records or queries have changed enough to fit again."""

from typing import TypedDict, Unpack

from isotrope import v1
from isotrope._api.base import Scope, VersionName, version_name
from isotrope._steps import Steps, operation


class DriftTest(TypedDict, total=False):
    """How drift is judged. See v1.DriftTest."""

    group_field: str
    significance: float
    min_effect: float
    width: float


class DriftApi(Scope):
    @operation
    def drift(
        self,
        version: VersionName = "",
        *,
        queries: bool = False,
        other_collection: str = "",
        examples: int | None = None,
        **test: Unpack[DriftTest],
    ) -> Steps[v1.Drift]:
        """Tests whether the records written since the fit differ from those that it saw."""
        request = v1.MeasureDriftRequest(
            version=version_name(version),
            queries=queries,
            other_collection=other_collection,
            examples=examples,
            test=v1.DriftTest(**test),
        )
        return (yield from self._call(request)).drift

    @operation
    def latest_drift(self) -> Steps[v1.GetDriftResponse]:
        """What the server last measured by itself."""
        return self._call(v1.GetDriftRequest())

    @operation
    def accept_drift(self, version: VersionName = "", *, queries: bool = False) -> Steps[None]:
        """Ends an alarm without a refit: drift is measured from now on."""
        yield from self._call(v1.AcceptDriftRequest(version=version_name(version), queries=queries))

    @operation
    def unusual_queries(self, limit: int | None = None) -> Steps[list[v1.UnusualQuery]]:
        """Needs a policy with `keep_queries`."""
        return list((yield from self._call(v1.ListUnusualQueriesRequest(limit=limit))).queries)

    @operation
    def set_drift_policy(
        self,
        *,
        refit_on_drift: bool = False,
        refit_on_growth: float | None = None,
        spec: str = "",
        min_interval_seconds: int | None = None,
        keep_queries: int = 0,
        **test: Unpack[DriftTest],
    ) -> Steps[None]:
        """Replaces any other policy. See v1.DriftPolicy."""
        policy = v1.DriftPolicy(
            test=v1.DriftTest(**test),
            refit_on_drift=refit_on_drift,
            refit_on_growth=refit_on_growth,
            spec=spec,
            min_interval_seconds=min_interval_seconds,
            keep_queries=keep_queries,
        )
        yield from self._call(v1.SetDriftPolicyRequest(policy=policy))

    @operation
    def clear_drift_policy(self) -> Steps[None]:
        yield from self._call(v1.SetDriftPolicyRequest())

    @operation
    def drift_policy(self) -> Steps[v1.GetDriftPolicyResponse]:
        """The policy, and the refits that it has tried."""
        return self._call(v1.GetDriftPolicyRequest())
