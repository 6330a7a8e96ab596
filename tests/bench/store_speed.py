"""Times what an operator waits for, and weighs the store, on random 384-d records."""

import argparse
import contextlib
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "e2e"))
from support.data import cone
from support.programs import Cli, Server


@contextlib.contextmanager
def timed(what: str) -> Iterator[None]:
    start = time.perf_counter()
    yield
    print(f"{what}: {time.perf_counter() - start:.2f} s", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--records", type=int, default=100_000)
    records = parser.parse_args().records
    with tempfile.TemporaryDirectory() as name, contextlib.ExitStack() as servers:
        scratch = Path(name)
        np.save(scratch / "vectors.npy", cone(np.random.default_rng(1), records, 384))
        server = Server(scratch / "data")
        servers.callback(server.kill)
        cli = Cli(server)
        cli("load", "docs", scratch / "vectors.npy")
        cli("promote", "docs", cli.json("fit", "docs", "abtt")[0]["version"])
        with timed("backup"):
            cli("backup", scratch / "backup")
        with timed("check"):
            cli("check")
        for what in ("the first drop", "a later drop"):
            cli("create", "empty", "--dimension", 1)
            with timed(f"{what} of an empty collection beside it"):
                cli("drop", "empty")
        server.stop()
        for file in (scratch / "data" / "isotrope.sqlite", scratch / "backup"):
            print(f"{file.name}: {file.stat().st_size / records:.0f} bytes a record")
        with timed("start"):
            server.start()
        server.stop()
        with timed("restore and start"):
            servers.callback(Server(scratch / "restored", "--restore", scratch / "backup").kill)


if __name__ == "__main__":
    main()
