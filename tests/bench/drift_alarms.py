"""How often drift alarms on random halves of real embeddings, and on a tenth from another domain.

Each trial loads one side, makes it the reference, writes the other and asks a real server.
"""

import json
from collections.abc import Callable
from typing import Any

import numpy as np
from text_sets import TextSets, loaded, parser_for, serving, shuffled, write

ROWS = 2000  # On each side, where the set has that many.
Sides = tuple[list[Any], list[Any]]
rng = np.random.default_rng(0)


def by_row(records: list[Any]) -> Sides:
    some = shuffled(rng, records)[: 2 * ROWS]
    return some[::2], some[1::2]


def by_document(records: list[Any]) -> Sides:
    first = set(shuffled(rng, sorted({record.payload for record in records}))[::2])
    return (
        [record for record in records if record.payload in first],
        [record for record in records if record.payload not in first],
    )


def mixed(records: list[Any], foreign: list[Any]) -> Sides:
    reference, new = by_row(records)
    return reference, new[ROWS // 10 :] + shuffled(rng, foreign)[: ROWS // 10]


def in_documents(records: list[Any], document_of: Callable[[str], str]) -> list[Any]:
    for record in records:
        record.payload = json.dumps({"doc": document_of(record.id)})
    return records


def report(api: Any, case: str, draw: Callable[[], Sides], trials: int, *fields: str) -> None:
    found: dict[str, list[Any]] = {field: [] for field in ("", *fields)}
    for _ in range(trials):
        reference, new = draw()
        with loaded(api, reference) as collection:
            collection.AcceptDrift()
            write(collection, new)
            for field, results in found.items():
                results.append(collection.MeasureDrift(test={"group_field": field}).drift)
    for field, results in found.items():
        line = {
            "case": case,
            "group_field": field,
            "trials": trials,
            "alarms": sum(drift.drifted for drift in results),
            "p_at_most_0.05": sum(drift.p_value <= 0.05 for drift in results),
            "median_effect": round(float(np.median([drift.effect for drift in results])), 3),
            # Only SciFact's ids are numbers.
            "examples_from_scifact": np.mean([e.id.isdigit() for d in results for e in d.examples]),
        }
        print(json.dumps(line), flush=True)


def measure(api: Any, sets: TextSets, encoder: str, trials: int) -> None:
    banking, scifact = sets.records("banking77", encoder), sets.records("scifact", encoder)
    paragraph_of = {one["query"]: one["document"] for one in sets.judgements("xquad-en")}
    paragraphs = in_documents(sets.records("xquad-en", encoder), lambda id_: id_.split("-")[0])
    questions = in_documents(sets.records("xquad-en", encoder, "queries"), paragraph_of.__getitem__)
    report(api, f"{encoder}: banking77 by row", lambda: by_row(banking), trials)
    report(api, f"{encoder}: paragraphs by article", lambda: by_document(paragraphs), trials, "doc")
    report(api, f"{encoder}: questions by paragraph", lambda: by_document(questions), trials, "doc")
    report(api, f"{encoder}: banking77 with scifact", lambda: mixed(banking, scifact), trials)


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("--encoders", nargs="+", default=["e5", "minilm"])
    parser.add_argument("--trials", type=int, default=100)
    args = parser.parse_args()
    with serving() as api:
        for encoder in args.encoders:
            measure(api, TextSets(args.sets, args.vectors), encoder, args.trials)


if __name__ == "__main__":
    main()
