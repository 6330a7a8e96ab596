"""Expected calibration error on held-out queries, beside Platt scaling and isotonic regression.

All three are fitted on the same z and labels, and judged on the first ten hits of the other half.
"""

import json
from typing import Any

import numpy as np
from sklearn.isotonic import IsotonicRegression
from sklearn.linear_model import LogisticRegression
from text_sets import TextSets, loaded, parser_for, serving, shuffled

BINS = 10
FEW = 100


def calibration_error(said: np.ndarray, relevant: np.ndarray) -> float:
    excess = np.bincount(np.minimum(said * BINS, BINS - 1).astype(int), said - relevant)
    return float(np.abs(excess).sum() / len(said))


def hits_of(collection: Any, queries: list[Any], payloads: dict[str, str]) -> np.ndarray:
    """Rows of z, of probabilities and of relevance."""
    results = collection.search([query.vector for query in queries]).results
    return np.transpose(
        [
            (hit.z, hit.probability, payloads[hit.id] == query.payload)
            for query, result in zip(queries, results, strict=True)
            for hit in result.hits
        ]
    )


def measure(api: Any, sets: TextSets, name: str, encoder: str) -> None:
    records = sets.records(name, encoder)
    payloads = {record.id: record.payload for record in records}
    queries = shuffled(np.random.default_rng(0), sets.records(name, encoder, "queries"))
    with loaded(api, records) as collection:
        # Version 1's index is planned midway through the load, but a fitted one's on all rows.
        collection.Promote(version=collection.fit("raw"))
        for seen in (queries[::2], queries[::2][:FEW]):
            collection.PutEvaluationSet(name="dev", labels=sets.labels(name, seen))
            collection.FitProbability()
            seen_z, _, seen_relevant = hits_of(collection, seen, payloads)
            z, ours, relevant = hits_of(collection, queries[1::2], payloads)
            platt = LogisticRegression(alpha=1e-6).fit(seen_z[:, None], seen_relevant)
            isotonic = IsotonicRegression(out_of_bounds="clip").fit(seen_z, seen_relevant)
            said = {
                "isotrope": ours,
                "platt": platt.predict_proba(z[:, None])[:, 1],
                "isotonic": isotonic.predict(z),
            }
            errors = {key: round(calibration_error(p, relevant), 4) for key, p in said.items()}
            briers = {key: round(np.mean((p - relevant) ** 2), 4) for key, p in said.items()}
            case = {"set": name, "encoder": encoder, "queries": len(seen)}
            print(json.dumps(case | {"error": errors, "brier": briers}), flush=True)


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("--encoders", nargs="+", default=["e5", "minilm", "bert"])
    args = parser.parse_args()
    with serving() as api:
        for name in ("banking77", "clinc150"):
            for encoder in args.encoders:
                measure(api, TextSets(args.sets, args.vectors), name, encoder)


if __name__ == "__main__":
    main()
