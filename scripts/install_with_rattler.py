"""Installs an environment file from conda-forge, on a machine with no conda of any kind."""

import argparse
import asyncio
from pathlib import Path

import rattler
import yaml


async def install(specs: list[str], prefix: Path) -> None:
    packages = await rattler.solve(
        ["conda-forge"],
        [rattler.MatchSpec(spec, strict=False) for spec in specs],  # As conda reads them.
        virtual_packages=rattler.VirtualPackage.detect(),
    )
    await rattler.install(packages, prefix, show_progress=False)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path)
    parser.add_argument("prefix", type=Path)
    args = parser.parse_args()
    specs = yaml.safe_load(args.file.read_text())["dependencies"]
    if not all(isinstance(spec, str) for spec in specs):
        raise SystemExit(f"{args.file} has a pip section, which needs micromamba, mamba or conda")
    asyncio.run(install(specs, args.prefix))


if __name__ == "__main__":
    main()
