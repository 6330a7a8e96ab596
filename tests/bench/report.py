"""Prints a folder of results as Markdown tables, and plots recall against speed beside them."""

import json
import sys
from collections import defaultdict
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np

LEVELS = [(10, 0.95), (10, 0.99), (100, 0.95)]
MODES = {"batched_qps": "Batched, all cores", "single_qps": "One query at a time"}


def read(path):
    """Each contender's lines."""
    by_name = defaultdict(list)
    for line in map(json.loads, path.read_text().splitlines()):
        by_name[line["name"]].append(line)
    return by_name


def frontier(lines, k, mode):
    """The (recall, speed) points that no other beats at both, in order of recall."""
    points = []
    measured = [(line["recall"], line[mode]) for line in lines if line.get("k") == k]
    for recall, speed in sorted(measured, reverse=True):
        if not points or speed > points[-1][1]:
            points.append((recall, speed))
    return np.array(points[::-1]).reshape(-1, 2)


def speed_at(lines, k, level, mode):
    """Interpolated in log misses and log speed, never extrapolated. Zero if out of reach."""
    recall, speed = frontier(lines, k, mode).T
    if len(recall) == 0 or recall[-1] < level:
        return 0
    return np.exp(np.interp(-np.log(1 - level), -np.log(1 + 1e-6 - recall), np.log(speed)))


def table(header, rows):
    print(
        "", *(f"| {' | '.join(row)} |" for row in [header, ["---"] * len(header), *rows]), sep="\n"
    )


def versus_best(run, k, level, mode):
    speeds = {name: speed_at(lines, k, level, mode) for name, lines in run.items()}
    ours = speeds.pop("isotrope")
    best = max(speeds, key=speeds.get, default=None)
    if not ours or not speeds.get(best):
        return "-"
    return f"**{ours / speeds[best]:.2f}x** {ours:,.0f} / {speeds[best]:,.0f} {best}"


def default_rows(title, run):
    """The plan of a new version, and the graph that a busy one may get."""
    lines = run["isotrope"]
    figures = {key: value for line in lines if "k" not in line for key, value in line.items()}
    figures["build_seconds"] += figures["fit_seconds"]
    for point in lines:
        if point.get("k") != 10 or point["setting"] not in ("default", "graph"):
            continue
        graph = point["setting"] == "graph"
        yield [
            title,
            "graph" if graph else figures["method"],
            f"{point['recall']:.3f}",
            f"{point['single_qps']:,.0f}",
            f"{point['batched_qps']:,.0f}",
            f"{figures['graph_seconds' if graph else 'build_seconds']:.1f}",
            f"{figures['graph_bytes_per_row' if graph else 'bytes_per_row']:.0f}",
        ]


def plot(runs, path):
    size = (3.6 * len(runs), 7)
    figure, axes = plt.subplots(2, len(runs), figsize=size, squeeze=False, layout="constrained")
    names = sorted({name for run in runs.values() for name in run} - {"isotrope", "faiss-flat"})
    styles = {
        name: {"color": f"C{i}", "marker": "osv^Dx+*"[i], "lw": 1} for i, name in enumerate(names)
    }
    styles["isotrope"] = {"color": "black", "marker": "o", "lw": 2.5}
    handles = {}
    for column, (title, run) in zip(axes.T, runs.items(), strict=True):
        for axis, (mode, label) in zip(column, MODES.items(), strict=True):
            for name in sorted(run.keys() & styles.keys()):
                recall, speed = frontier(run[name], 10, mode).T
                [handles[name]] = axis.plot(1 - recall, speed, markersize=4, **styles[name])
            axis.set(
                xscale="log", yscale="log", xlim=(0.15, 0.004), title=title, xlabel="recall@10"
            )
            axis.set_xticks([0.1, 0.05, 0.02, 0.01], ["0.90", "0.95", "0.98", "0.99"])
            axis.set_xticks([], minor=True)
            axis.set_ylabel(f"{label}: queries/s")
            axis.grid(alpha=0.3)
    figure.legend(handles.values(), handles.keys(), loc="outside lower center", ncols=5)
    figure.savefig(path, dpi=80)


def main():
    folder = Path(sys.argv[1])
    runs = {path.stem.replace(".", " "): read(path) for path in sorted(folder.glob("*.jsonl"))}
    for mode, label in MODES.items():
        table(
            [label, *(f"recall@{k} = {level}" for k, level in LEVELS)],
            [
                [title, *(versus_best(run, *at, mode) for at in LEVELS)]
                for title, run in runs.items()
            ],
        )
    header = ["At the default target", "Plan", "recall@10", "Single, queries/s"]
    header += ["Batched, queries/s", "Fit and build, s", "Bytes a record"]
    table(header, [row for title, run in runs.items() for row in default_rows(title, run)])
    plot(runs, folder / "recall.png")

    services = [
        (path.name.split(".")[0], json.loads(path.read_text()))
        for path in sorted(folder.glob("*.service.json"))
    ]
    if services:
        table(
            ["Through gRPC", *(name for name, _ in services)],
            [
                [
                    key,
                    *(
                        f"{figures[key]:,.0f}" if figures[key] >= 100 else f"{figures[key]:.3g}"
                        for _, figures in services
                    ),
                ]
                for key in services[0][1]
            ],
        )


if __name__ == "__main__":
    main()
