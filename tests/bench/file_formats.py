"""Times `load` for each format and `export`, at one size and at ten times it, with peak memory.

Each load goes to a new server. The rows are random, with an id where the format has room for one.
"""

import argparse
import json
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "e2e"))
from support.paths import BIN
from support.programs import Server

LOADS = ["npy", "fvecs", "parquet", "arrow", "jsonl", "json", "list.csv", "columns.tsv", "txt"]
EXPORTS = ["npy", "parquet", "jsonl"]

# A child's peak memory starts at its parent's, so a small process stands between.
MEASURE = """
import resource, subprocess, sys, time
start = time.perf_counter()
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL)
usage = resource.getrusage(resource.RUSAGE_CHILDREN)
print([time.perf_counter() - start, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024])
"""


def write_binary(path: Path, matrix: np.ndarray) -> None:
    rows, dimension = matrix.shape
    vectors = pa.FixedSizeListArray.from_arrays(pa.array(matrix.ravel()), dimension)
    table = pa.table({"id": [f"r{i}" for i in range(rows)], "vector": vectors})
    if path.suffix == ".npy":
        np.save(path, matrix)
    elif path.suffix == ".fvecs":
        np.insert(matrix.view(np.int32), 0, dimension, axis=1).tofile(path)
    elif path.suffix == ".parquet":
        pq.write_table(table, path)
    else:
        with pa.ipc.new_file(path, table.schema) as file:
            file.write_table(table)


def write_text(path: Path, lists: list[str]) -> None:
    """`lists` has each vector's numbers with commas between them."""
    columns = "".join(f"\td{i}" for i in range(lists[0].count(",") + 1))
    start, row, comma, between, end = {
        ".jsonl": ("", '{{"id":"r{}","vector":[{}]}}', ",", "\n", "\n"),
        ".json": ("{", '"r{}":[{}]', ",", ",", "}"),
        ".csv": ("id,vector\n", 'r{},"[{}]"', ",", "\n", "\n"),
        ".tsv": (f"id{columns}\n", "r{}\t{}", "\t", "\n", "\n"),
        ".txt": ("", "r{} {}", " ", "\n", "\n"),
    }[path.suffix]
    with path.open("w") as file:
        for i, numbers in enumerate(lists):
            file.write((between if i else start) + row.format(i, numbers.replace(",", comma)))
        file.write(end)


def measure(server: Server, command: str, path: Path) -> str:
    """The table's cells for one run. The file is removed."""
    program = [str(BIN / "isotrope"), "--server", server.address, command, "c", str(path)]
    output = subprocess.check_output([sys.executable, "-S", "-c", MEASURE, *program])
    seconds, cpu_seconds, peak = json.loads(output)
    megabytes = path.stat().st_size / 1e6
    path.unlink()
    return f"{megabytes:.0f} | {seconds:.2f} | {cpu_seconds:.2f} | {peak:.0f}"


def measure_size(rows: int, dimension: int) -> dict[str, str]:
    matrix = np.random.default_rng(0).standard_normal((rows, dimension), np.float32) / 20
    pattern = ",".join(["%.8g"] * dimension)
    lists = [pattern % tuple(vector.tolist()) for vector in matrix]
    cells = {}
    for name in LOADS:
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, f"in.{name}")
            if name in LOADS[:4]:
                write_binary(path, matrix)
            else:
                write_text(path, lists)
            server = Server(Path(folder, "data"))
            try:
                cells[f"load {name}"] = measure(server, "load", path)
                for export in EXPORTS if name == LOADS[-1] else []:
                    cells[f"export {export}"] = measure(
                        server, "export", path.parent / f"out.{export}"
                    )
            finally:
                server.stop()
    return cells


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=10_000, help="the smaller size")
    parser.add_argument("--dimension", type=int, default=384)
    args = parser.parse_args()
    sizes = [args.rows, 10 * args.rows]
    small, large = (measure_size(rows, args.dimension) for rows in sizes)
    print("| |" + "".join(f" {n:,} rows: MB | s | CLI's CPU s | peak MiB |" for n in sizes))
    print("|---|" + "--:|" * 8)
    for name in small:
        print(f"| {name} | {small[name]} | {large[name]} |")


if __name__ == "__main__":
    main()
