"""Payloads and filters as JSON."""

import json
from collections.abc import Mapping
from datetime import date, datetime
from pathlib import PurePath
from typing import Any
from uuid import UUID

import numpy as np

from isotrope import v1
from isotrope.errors import InvalidArgumentError

Payload = Mapping[str, Any]
Filter = Mapping[str, Any] | v1.Filter


def _plain(value: object) -> object:
    if isinstance(value, datetime) and value.tzinfo is None:
        raise ValueError(f"{value} has no time zone; add one, as with .astimezone()")
    if isinstance(value, date):
        return value.isoformat()
    if isinstance(value, np.datetime64):
        if np.isnat(value):
            return None
        precise = value.astype(np.promote_types(value.dtype, "datetime64[s]"))
        return str(np.datetime_as_string(precise, timezone="UTC"))
    if isinstance(value, np.ndarray):
        return list(value) if value.ndim else value[()]
    if isinstance(value, np.floating):
        return float(str(value))  # float32(0.1) is 0.1, not 0.10000000149.
    if isinstance(value, np.integer | np.bool_):
        return value.item()
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, set | frozenset | range):
        return list(value)
    if isinstance(value, UUID | PurePath):
        return str(value)
    raise TypeError(f"a {type(value).__name__} has no JSON form")


_ENCODER = json.JSONEncoder(
    ensure_ascii=False, allow_nan=False, separators=(",", ":"), default=_plain
)


def to_json(value: object, what: str) -> str:
    if not isinstance(value, dict | Mapping):
        raise InvalidArgumentError(f"{what} must be a dict, not a {type(value).__name__}")
    try:
        return _ENCODER.encode(value)
    except (TypeError, ValueError) as error:
        raise InvalidArgumentError(f"{what} cannot be sent as JSON: {error}") from None


def to_filter(filter: Filter | None) -> v1.Filter | None:
    if filter is None or isinstance(filter, v1.Filter):
        return filter
    return v1.Filter(json=to_json(filter, "the filter"))
