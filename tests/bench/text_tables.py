"""Prints what text_results.py measured as Markdown."""

from collections import Counter
from typing import Any

import numpy as np
from scipy import stats

FOLDS = 3
FIXED_COSINE = 0.75
ANSWERED = 0.95
CARRIED_FROM = "minilm"

Folds = list[dict[str, Any]]


def print_table(heading: list[str], rows: list[list[str]]) -> None:
    for row in (heading, ["---"] * len(heading), *rows):
        print("| " + " | ".join(row) + " |")
    print()


def pooled(folds: Folds, version: str, figure: str) -> np.ndarray:
    return np.concatenate([fold[version][figure] for fold in folds])


def describe_change(before: np.ndarray, after: np.ndarray) -> str:
    if np.array_equal(before, after):
        return "0"
    low, high = stats.ttest_rel(after, before).confidence_interval()
    return f"{after.mean() - before.mean():+.3f} [{low:+.3f}, {high:+.3f}]"


def family_of(spec: str) -> str:
    return spec.split(":")[0] + (" + query mean" if "query_mean" in spec else "")


def print_retrieval(results: dict[tuple[str, str], Folds]) -> None:
    rows, savings = [], {}
    for (name, encoder), folds in sorted(results.items(), key=lambda item: item[0][::-1]):
        errors = [1 - pooled(folds, version, "top1") for version in ("raw", "tuned")]
        ndcg = [pooled(folds, version, "ndcg") for version in ("raw", "tuned")]
        savings[name, encoder] = 1 - errors[1].mean() / errors[0].mean()
        chosen = Counter(family_of(fold["spec"]) for fold in folds)
        rows.append(
            [
                encoder,
                name,
                f"{errors[0].mean():.1%} → {errors[1].mean():.1%}",
                f"{savings[name, encoder]:.0%}",
                describe_change(*errors),
                f"{ndcg[0].mean():.3f}",
                describe_change(*ndcg),
                ", ".join(f"{family} ({count})" for family, count in chosen.most_common()),
            ]
        )
    heading = ["Encoder", "Set", "Top-1 errors", "Fewer", "Change in errors", "Raw nDCG@10"]
    print_table([*heading, "Change in nDCG@10", "Chosen (folds)"], rows)
    groups = {e: [v for (_, of), v in savings.items() if of == e] for _, e in savings}
    groups["all"] = list(savings.values())
    print_table(
        ["Encoder", "Sets", "Fewer top-1 errors, mean over sets"],
        [[name, str(len(each)), f"{np.mean(each):.1%}"] for name, each in groups.items()],
    )


def thresholds_of(folds: Folds, version: str, score: str) -> list[float]:
    """For each fold, the score that answers most in-scope queries of the other folds."""
    in_scope = [np.array(fold[version][score])[fold["in_scope"]] for fold in folds]
    others = [np.concatenate(in_scope[:i] + in_scope[i + 1 :]) for i in range(FOLDS)]
    return [float(np.quantile(scores, 1 - ANSWERED)) for scores in others]


def describe_effect(folds: Folds, version: str, score: str, thresholds: list[float]) -> str:
    kept = np.concatenate(
        [np.array(fold[version][score]) >= t for fold, t in zip(folds, thresholds, strict=True)]
    )
    in_scope = np.concatenate([fold["in_scope"] for fold in folds])
    return f"{1 - kept[~in_scope].mean():.0%} / {kept[in_scope].mean():.0%}"


def print_out_of_scope(by_encoder: dict[str, Folds]) -> None:
    if CARRIED_FROM not in by_encoder:
        return

    def row(title: str, version: str, score: str, fixed: list[float] | None = None) -> list[str]:
        return [title] + [
            describe_effect(folds, version, score, fixed or thresholds_of(folds, version, score))
            for folds in by_encoder.values()
        ]

    rows = [row(f"Raw, cosine {FIXED_COSINE}", "raw", "cosine", [FIXED_COSINE] * FOLDS)]
    for version in ("raw", "tuned"):
        for score, unit in {"cosine": "cosine", "corpus": "corpus z", "query": "query z"}.items():
            carried = thresholds_of(by_encoder[CARRIED_FROM], version, score)
            title = f"{version.title()}, {unit} {np.mean(carried):.2f}, from {CARRIED_FROM}"
            rows.append(row(title, version, score, carried))
    rows += [row(f"{v.title()}, corpus z from the goal", v, "corpus") for v in ("raw", "tuned")]
    print_table(["Threshold", *by_encoder], rows)
