"""The trials that `tune` needs to come within 0.002 of its grid's best, by strategy.

Both strategies draw specs alike, and share their first three. Scores are those that `tune`
chooses by. A search that never gets there is printed as null, and counted as one over the budget.
"""

import json
from collections import defaultdict
from typing import Any

import numpy as np
from text_sets import TextSets, loaded, parser_for, serving, shuffled

from support.labelled import tune

TOLERANCE = 0.002
QUERIES = 1000
STRATEGIES = ("gaussian_process", "random")


def scores_of(collection: Any, **options: Any) -> np.ndarray:
    """In the order tried, without raw."""
    _, report = tune(collection, dry_run=True, **options)
    tried = sorted(report.tuning.candidates, key=lambda candidate: candidate.trial)
    return np.array([candidate.score for candidate in tried[1:]])


def measure(collection: Any, budget: int, seeds: int) -> dict[str, Any]:
    grid = scores_of(collection, exhaustive=True)
    near = np.sum(grid >= grid.max() - TOLERANCE)
    line: dict[str, Any] = {"grid": len(grid), "shuffled_grid": (len(grid) + 1) / (near + 1)}
    for strategy in STRATEGIES:
        named = f"TUNE_STRATEGY_{strategy.upper()}"
        runs = [scores_of(collection, budget=budget, strategy=named, seed=s) for s in range(seeds)]
        reached = [np.flatnonzero(run >= grid.max() - TOLERANCE) for run in runs]
        line[strategy] = [int(trials[0]) + 1 if len(trials) else None for trials in reached]
        line[f"{strategy}_gain"] = round(np.mean([run.max() for run in runs]) - grid.max(), 4)
    return line


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument(
        "--names", nargs="+", default=["banking77", "clinc150", "scifact", "xquad-en"]
    )
    parser.add_argument("--encoders", nargs="+", default=["e5", "minilm"])
    parser.add_argument("--budget", type=int, default=24)
    parser.add_argument("--seeds", type=int, default=3)
    args = parser.parse_args()
    sets = TextSets(args.sets, args.vectors)
    needed = defaultdict(list)
    with serving() as api:
        for name in args.names:
            for encoder in args.encoders:
                queries = shuffled(np.random.default_rng(0), sets.records(name, encoder, "queries"))
                with loaded(api, sets.records(name, encoder)) as collection:
                    collection.PutEvaluationSet(
                        name="dev", labels=sets.labels(name, queries[:QUERIES])
                    )
                    line = measure(collection, args.budget, args.seeds)
                print(json.dumps({"set": name, "encoder": encoder} | line), flush=True)
                for strategy in STRATEGIES:
                    needed[strategy] += [trials or args.budget + 1 for trials in line[strategy]]
    for strategy, trials in needed.items():
        reached = sum(count <= args.budget for count in trials)
        print(f"{strategy}: mean {np.mean(trials):.1f}, reached in {reached} of {len(trials)}")


if __name__ == "__main__":
    main()
