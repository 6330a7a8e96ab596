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


def figures_of(lines):
    """What was measured once for a contender, and not at each point."""
    return {key: value for line in lines if "k" not in line for key, value in line.items()}


def default_row(title, run):
    """The plan of a new version, and the graph that a busy one may get."""
    figures = figures_of(run["isotrope"])
    points = {line["setting"]: line for line in run["isotrope"] if line.get("k") == 10}
    costs = {
        "default": (figures["fit_seconds"] + figures["build_seconds"], figures["bytes_per_row"]),
        "graph": (figures.get("graph_seconds"), figures.get("graph_bytes_per_row")),
    }
    cells = [
        "{recall:.3f}, {single_qps:,.0f}, {batched_qps:,.0f} | {:.1f} s, {:.0f} B".format(
            *cost, **points[setting]
        )
        if setting in points
        else "- | -"
        for setting, cost in costs.items()
    ]
    return [title, *cells, f"{figures['transform_microseconds']:.1f}"]


def peer_rows(title, run):
    """Each peer's own speeds, and its refit with NumPy against ours."""
    ours = figures_of(run["isotrope"])
    for name, lines in run.items():
        figures = figures_of(lines)
        if figures.get("numpy_seconds"):
            refit = figures["numpy_seconds"] + figures["build_seconds"]
            ratio = refit / (ours["fit_seconds"] + ours["build_seconds"])
            speeds = (speed_at(lines, *at, "batched_qps") for at in LEVELS)
            cells = [f"{speed:,.0f}" if speed else "-" for speed in speeds]
            yield [
                title,
                name,
                *cells,
                f"{refit:.1f} ({ratio:.1f}x)",
                f"{figures['bytes_per_row']:,.0f}",
            ]


def plot(runs, path):
    """A column for each transform, and two rows for each set."""
    sets, specs = (sorted({title.split()[part] for title in runs}) for part in (0, 1))
    figure, axes = plt.subplots(
        2 * len(sets),
        len(specs),
        figsize=(max(4 * len(specs), 8), 5.5 * len(sets)),
        squeeze=False,
        layout="constrained",
    )
    names = sorted({name for run in runs.values() for name in run} - {"isotrope", "faiss-flat"})
    styles = {
        name: {"color": f"C{i}", "marker": "osv^Dx+*"[i], "lw": 1} for i, name in enumerate(names)
    }
    styles["isotrope"] = {"color": "black", "marker": "o", "lw": 2.5}
    handles = {}
    for title, run in runs.items():
        of_set, spec = title.split()
        pair = axes[2 * sets.index(of_set) :][:2, specs.index(spec)]
        for axis, (mode, label) in zip(pair, MODES.items(), strict=True):
            for name in sorted(run.keys() & styles.keys()):
                recall, speed = frontier(run[name], 10, mode).T
                [handles[name]] = axis.plot(1 - recall, speed, markersize=4, **styles[name])
            axis.set(xscale="log", yscale="log", xlim=(0.15, 0.004))
            axis.set_title(f"{title}: {label.lower()}", fontsize=10)
            axis.set_xticks([0.1, 0.05, 0.02, 0.01], ["0.90", "0.95", "0.98", "0.99"])
            axis.set_xticks([], minor=True)
            axis.grid(alpha=0.3)
    figure.supylabel("Queries a second, against recall@10")
    figure.legend(handles.values(), handles.keys(), loc="outside lower center", ncols=5)
    figure.savefig(path, dpi=80)


def report_libraries(folder):
    runs = {path.stem.replace(".", " "): read(path) for path in sorted(folder.glob("*.jsonl"))}
    if not runs:
        return
    levels = [f"recall@{k} = {level}" for k, level in LEVELS]
    for mode, label in MODES.items():
        rows = [
            [title, *(versus_best(run, *at, mode) for at in LEVELS)] for title, run in runs.items()
        ]
        table([label, *levels], rows)
    header = ["At the default target", "New: recall@10, single, batched", "Fit, a record"]
    header += [
        "Graph: recall@10, single, batched",
        "Linking, a record",
        "One query's transform, µs",
    ]
    table(header, [default_row(title, run) for title, run in runs.items()])
    header = ["Batched", "Peer", *levels, "Refit with NumPy, s", "Bytes a record"]
    table(header, [row for title, run in runs.items() for row in peer_rows(title, run)])
    plot(runs, folder / "recall.png")


def report_services(folder):
    paths = sorted(folder.glob("*.service.json"))
    services = [json.loads(path.read_text()) for path in paths]

    def cell(value):
        return "" if value is None else f"{value:,.0f}" if value >= 100 else f"{value:.3g}"

    if services:
        table(
            ["Through gRPC", *(path.name.split(".")[0] for path in paths)],
            [[key, *(cell(of.get(key)) for of in services)] for key in max(services, key=len)],
        )


def main():
    folder = Path(sys.argv[1])
    report_libraries(folder)
    report_services(folder)


if __name__ == "__main__":
    main()
