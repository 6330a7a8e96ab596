"""Compares versions on live traffic."""

from collections.abc import Mapping, Sequence
from typing import Literal

from isotrope import v1
from isotrope._api.base import Scope, VersionName, enum_value, version_name
from isotrope._inputs import as_list
from isotrope._steps import Steps, operation


class ExperimentApi(Scope):
    @operation
    def start_experiment(
        self,
        name: str,
        challengers: Sequence[VersionName] | Mapping[int, float] | Mapping[str, float],
        *,
        label: str = "",
        shadow: bool = False,
        outcome: Literal["clicks", "rating", "empty"] | None = None,
        confidence: float | None = None,
    ) -> Steps[v1.Experiment]:
        """Splits searches that carry an `experiment_key`. A mapping gives each version's share."""
        shares = challengers.items() if isinstance(challengers, Mapping) else None
        request = v1.StartExperimentRequest(
            name=name,
            challengers=[
                v1.Challenger(version=version_name(version), share=share)
                for version, share in shares or [(each, None) for each in as_list(challengers)]
            ],
            label=label,
            shadow=shadow,
            outcome=enum_value(v1.Outcome, outcome),
            confidence=confidence,
        )
        return (yield from self._call(request)).experiment

    @operation
    def stop_experiment(self, name: str) -> Steps[None]:
        yield from self._call(v1.StopExperimentRequest(name=name))

    @operation
    def experiment(self, name: str) -> Steps[v1.GetExperimentResponse]:
        """How its arms stand. The intervals hold however often you look."""
        return self._call(v1.GetExperimentRequest(name=name))

    @operation
    def experiments(self) -> Steps[list[v1.Experiment]]:
        return list((yield from self._call(v1.ListExperimentsRequest())).experiments)

    @operation
    def delete_experiment(self, name: str) -> Steps[None]:
        yield from self._call(v1.DeleteExperimentRequest(name=name))

    @operation
    def feedback(
        self, reply_id: str, *, clicked: bool = False, rating: float | None = None
    ) -> Steps[None]:
        """Records what a user made of the Hits with this `reply_id`."""
        request = v1.RecordFeedbackRequest(reply_id=reply_id, clicked=clicked, rating=rating)
        yield from self._call(request)
