"""Kills a server amid random writes, and checks every restart against a model.

Each seed is a new data directory and 50 kills, so the default is 1,000.
"""

import argparse
import collections
import json
import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "e2e"))
from support.crashes import survive_kills
from support.programs import Server


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("seeds", nargs="*", type=int, default=range(20))
    totals: collections.Counter[str] = collections.Counter()
    for seed in parser.parse_args().seeds:
        with tempfile.TemporaryDirectory() as data:
            server = Server(data)
            try:
                totals.update(survive_kills(server, seed, kills=50))
            finally:
                server.kill()
        print(json.dumps({"after_seed": seed, **totals}), flush=True)


if __name__ == "__main__":
    main()
