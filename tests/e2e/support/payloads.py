"""Records with texts and payloads, and a plain model of filters. Shares nothing with the server."""

import json
import operator
import re
from datetime import datetime, timezone

from support.client import as_records

_ORDERS = {"$gt": operator.gt, "$gte": operator.ge, "$lt": operator.lt, "$lte": operator.le}


def where(**fields):
    return as_filter(fields)


def as_filter(form):
    return {"json": json.dumps(form)}


def described(vectors, payloads=None, texts=None, ids=None):
    records = as_records(vectors, ids)
    for i, record in enumerate(records):
        record.payload = json.dumps(payloads[i]) if payloads else ""
        record.text = texts[i] if texts else ""
    return records


def load(api, vectors, payloads=None, texts=None, **options):
    collection = api.create(len(vectors[0]), **options)
    records = described(vectors, payloads, texts)
    for start in range(0, len(records), 2000):
        collection.Upsert(records=records[start : start + 2000])
    return collection


def matches(form, payload):
    return all(_clause(key, value, payload) for key, value in form.items())


def _clause(key, value, payload):
    if key == "$not":
        return not matches(value, payload)
    if key in ("$and", "$or", "$nor"):
        results = [matches(part, payload) for part in value]
        return {"$and": all(results), "$or": any(results), "$nor": not any(results)}[key]
    return _tests(value, _values(payload, key.split(".")))


def _values(node, path):
    if isinstance(node, list):
        return [value for item in node for value in _values(item, path)] + ([] if path else [node])
    if not path:
        return [] if node is None else [node]
    return _values(node.get(path[0]), path[1:]) if isinstance(node, dict) else []


def _tests(tests, values):
    if not isinstance(tests, dict):
        if tests is None:
            return not values
        return any(_compare(operator.eq, value, tests) for value in values)
    bounds = [(_ORDERS[name], bound) for name, bound in tests.items() if name in _ORDERS]
    if bounds and not any(all(_compare(op, v, bound) for op, bound in bounds) for v in values):
        return False
    others = {
        "$eq": lambda x: _tests(x, values),
        "$contains": lambda x: _tests(x, values),
        "$ne": lambda x: not _tests(x, values),
        "$not": lambda x: not _tests(x, values),
        "$in": lambda xs: any(_tests(x, values) for x in xs),
        "$nin": lambda xs: not any(_tests(x, values) for x in xs),
        "$all": lambda xs: all(_tests(x, values) for x in xs),
        "$exists": lambda wanted: bool(values) == wanted,
    }
    return all(others[name](operand) for name, operand in tests.items() if name not in _ORDERS)


def _instant(value):
    if isinstance(value, str) and re.match(r"\d{4}-\d\d-\d\d", value):
        time = datetime.fromisoformat(value.removesuffix(" UTC"))
        return time if time.tzinfo else time.replace(tzinfo=timezone.utc)
    return None


def _compare(op, value, operand):
    """Python compares integers with floats exactly."""
    if _instant(operand):
        return _instant(value) is not None and op(_instant(value), _instant(operand))
    kinds = [float if type(x) is int else type(x) for x in (value, operand)]
    return kinds[0] == kinds[1] and op(value, operand)
