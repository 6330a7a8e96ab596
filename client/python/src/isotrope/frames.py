"""Any reply or report as a pandas DataFrame."""

import json
from collections.abc import Iterable
from datetime import UTC
from typing import TYPE_CHECKING, Any

import numpy as np
from google.protobuf.message import Message
from google.protobuf.timestamp_pb2 import Timestamp

from isotrope import v1

if TYPE_CHECKING:
    import pandas as pd


def _value(field: Any, value: Any) -> Any:
    if isinstance(value, Timestamp):
        return value.ToDatetime(UTC)
    if isinstance(value, Message):
        return to_dict(value)
    if field.enum_type is not None and value in field.enum_type.values_by_number:
        prefix = field.enum_type.values[0].name.removesuffix("UNSPECIFIED")
        return field.enum_type.values_by_number[value].name.removeprefix(prefix).lower()
    return json.loads(value or "{}") if field.name == "payload" else value


def to_dict(message: Message) -> dict[str, Any]:
    """Enums become lower-case names and times become datetimes. Unset fields are absent."""
    result = {}
    fields: Any = message.DESCRIPTOR.fields
    for field in fields:
        value = getattr(message, field.name)
        if field.is_repeated:
            result[field.name] = [_value(field, item) for item in value]
        elif not field.has_presence or message.HasField(field.name):
            result[field.name] = _value(field, value)
    return result


def _variant(variant: v1.VariantReport) -> dict[str, Any]:
    row = to_dict(variant)
    row["difference"] = {each.pop("metric"): each for each in row.pop("differences")}
    return row


def _rows(report: Message) -> list[dict[str, Any]]:
    match report:
        case v1.Report() if report.HasField("duplicates"):
            return _rows(report.duplicates)
        case v1.Report():
            return list(map(_variant, report.variants))
        case v1.Duplicates():
            return list(map(to_dict, report.pairs))
        case v1.Tuning():
            return list(map(to_dict, report.candidates))
        case v1.GetExperimentResponse():
            return list(map(to_dict, report.arms))
        case v1.GetStatisticsResponse():
            return list(map(to_dict, report.quantiles))
        case v1.RecommendThresholdResponse():
            return list(map(to_dict, report.curve))
        case v1.ProbabilityCurve():
            return list(map(to_dict, report.points))
        case v1.ProjectResponse():
            return list(map(to_dict, report.records))
        case v1.Histogram():
            edges = np.linspace(report.low, report.high, len(report.counts) + 1)
            bins = zip(edges, edges[1:], report.counts, strict=False)
            return [{"low": low, "high": high, "count": count} for low, high, count in bins]
        case v1.Drift():
            return list(map(to_dict, report.examples))
        case v1.GetDriftPolicyResponse():
            return list(map(to_dict, report.refits))
        case v1.CalibrateResponse():
            return [
                {"baseline": to_dict(calibration.baseline), **to_dict(point)}
                for calibration in report.calibrations
                for point in calibration.curve
            ]
        case v1.DiagnoseResponse():
            spectrum = zip(report.eigenvalues, report.cumulative_explained_variance, strict=True)
            return [{"eigenvalue": a, "cumulative_explained_variance": b} for a, b in spectrum]
    return [to_dict(report)]


def to_frame(report: Message | Iterable[Message]) -> "pd.DataFrame":
    """A report's main table, or a row for each of some messages. Needs pandas.

    Nested fields become columns such as "figures.ndcg". A message without a table is one row.
    """
    import pandas as pd

    rows = _rows(report) if isinstance(report, Message) else list(map(to_dict, report))
    return pd.json_normalize(rows)
