"""Judges transforms and thresholds by labelled queries."""

import copy
from collections.abc import Sequence
from typing import Literal, NamedTuple, TypedDict, Unpack

from isotrope import v1
from isotrope._api.base import BaselineName, VersionName, baseline_choice, enum_value, version_name
from isotrope._api.jobs import JobApi
from isotrope._inputs import as_list
from isotrope._steps import Steps, operation
from isotrope.labels import to_measure

# A stored set's name, or what `evaluation_set` built. Empty means the only stored set.
Labels = str | v1.EvaluationSet


class Tuned(NamedTuple):
    """`version` is ready to promote: 1 where raw is kept, and 0 after a dry run."""

    version: int
    spec: str
    report: v1.Report


class Goal(TypedDict, total=False):
    """What a threshold must achieve. See v1.ThresholdGoal."""

    precision: float
    recall: float
    rejection: float
    answered: float


class EvaluationApi(JobApi):
    @operation
    def put_evaluation_set(self, name: str, labels: v1.EvaluationSet) -> Steps[v1.SetSummary]:
        """Stores what `evaluation_set` built. From then on it gates promotions."""
        request = v1.PutEvaluationSetRequest(name=name, labels=self._with_encoder(labels))
        return (yield from self._call(request)).set

    @operation
    def evaluation_sets(self) -> Steps[list[v1.SetSummary]]:
        return list((yield from self._call(v1.ListEvaluationSetsRequest())).sets)

    @operation
    def delete_evaluation_set(self, name: str) -> Steps[None]:
        yield from self._call(v1.DeleteEvaluationSetRequest(name=name))

    @operation
    def evaluate(
        self,
        labels: Labels = "",
        *,
        versions: Sequence[VersionName] = (),
        specs: Sequence[str] = (),
        others: Sequence[v1.Variant] = (),
        measure: str | None = None,
        confidence: float | None = None,
        all_queries: bool = False,
        with_queries: bool = False,
    ) -> Steps[v1.Report]:
        """Scores versions, then specs, then `others` such as collections, against the first."""
        variants = [
            *(v1.Variant(version=version_name(version)) for version in as_list(versions)),
            *(v1.Variant(spec=spec) for spec in as_list(specs)),
            *others,
        ]
        request = v1.EvaluateRequest(
            study=self._study(labels, measure, confidence),
            variants=variants,
            all_queries=all_queries,
            with_queries=with_queries,
        )
        return (yield from JobApi.report(self, (yield from self._call(request)).job))

    @operation
    def tune(
        self,
        labels: Labels = "",
        *,
        specs: Sequence[str] = (),
        measure: str | None = None,
        confidence: float | None = None,
        max_loss: float | None = None,
        budget: int | None = None,
        strategy: Literal["gaussian_process", "random"] | None = None,
        seed: int = 0,
        exhaustive: bool = False,
        dry_run: bool = False,
    ) -> Steps[Tuned]:
        """Chooses a spec on half of the labels, checks it on the rest, and makes it a version."""
        request = v1.TuneRequest(
            study=self._study(labels, measure, confidence),
            specs=as_list(specs),
            max_loss=max_loss,
            budget=budget,
            strategy=enum_value(v1.TuneStrategy, strategy),
            seed=seed,
            exhaustive=exhaustive,
            dry_run=dry_run,
        )
        job = yield from JobApi.wait(self, (yield from self._call(request)).job)
        report = yield from JobApi.report(self, job)
        return Tuned(job.version, report.tuning.spec, report)

    @operation
    def calibrate(
        self,
        set: str = "",
        *,
        version: VersionName = "",
        baseline: BaselineName | None = None,
        **goal: Unpack[Goal],
    ) -> Steps[v1.CalibrateResponse]:
        """What each z does to a stored set's queries, and which one reaches the goal."""
        wanted = v1.ThresholdGoal(set=set, baseline=baseline_choice(baseline), **goal)
        return self._call(v1.CalibrateRequest(version=version_name(version), goal=wanted))

    @operation
    def set_default_threshold(
        self, set: str = "", *, baseline: BaselineName | None = None, **goal: Unpack[Goal]
    ) -> Steps[v1.DefaultThreshold]:
        """Makes searches without a threshold use the z that reaches the goal."""
        wanted = v1.ThresholdGoal(set=set, baseline=baseline_choice(baseline), **goal)
        return (yield from self._call(v1.SetDefaultThresholdRequest(goal=wanted))).threshold

    @operation
    def clear_default_threshold(self) -> Steps[None]:
        yield from self._call(v1.SetDefaultThresholdRequest())

    @operation
    def default_threshold(self) -> Steps[v1.DefaultThreshold | None]:
        reply = yield from self._call(v1.GetDefaultThresholdRequest())
        return reply.threshold if reply.HasField("threshold") else None

    def _with_encoder(self, labels: v1.EvaluationSet) -> v1.EvaluationSet:
        named = copy.copy(labels)
        named.encoder = labels.encoder or self.encoder
        return named

    def _study(self, labels: Labels, measure: str | None, confidence: float | None) -> v1.Study:
        study = v1.Study(measure=to_measure(measure), confidence=confidence)
        if isinstance(labels, str):
            study.set = labels
        else:
            study.labels.CopyFrom(self._with_encoder(labels))
        return study
