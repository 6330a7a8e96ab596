"""Gives what the console draws, for plots of your own."""

from collections.abc import Iterable

from isotrope import v1
from isotrope._api.base import Scope, VersionName, version_name
from isotrope._json import Filter, to_filter
from isotrope._steps import Steps, operation


class ChartApi(Scope):
    @operation
    def project(
        self,
        version: VersionName = "",
        *,
        sample: int | None = None,
        centred: bool = False,
        group_field: str = "",
        filter: Filter | None = None,
    ) -> Steps[v1.ProjectResponse]:
        """A random sample of the records, as points on a plane."""
        request = v1.ProjectRequest(
            version=version_name(version),
            records=sample,
            centred=centred,
            group_field=group_field,
            filter=to_filter(filter),
        )
        return self._call(request)

    @operation
    def relevant_pairs(
        self, set: str = "", *, version: VersionName = ""
    ) -> Steps[v1.GetRelevantPairsResponse]:
        """The distribution of the cosine between a set's queries and their right answers."""
        return self._call(v1.GetRelevantPairsRequest(set=set, version=version_name(version)))

    @operation
    def measure_thresholds(
        self, z: Iterable[float], set: str = "", *, version: VersionName = ""
    ) -> Steps[list[v1.ThresholdPoint]]:
        """What each of these thresholds does to a set's queries."""
        request = v1.MeasureThresholdsRequest(z=z, set=set, version=version_name(version))
        return list((yield from self._call(request)).points)
