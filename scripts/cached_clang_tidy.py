"""Runs clang-tidy on translation units, skipping those that have passed as they are now.

A pass is remembered under a digest of the source, the project headers that it reaches, its flags,
the checks and the installed packages. No absolute path goes in, so clones share the cache.
"""

import argparse
import functools
import hashlib
import json
import os
import re
import shlex
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
BUILD = ROOT / "build"
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "isotrope/clang-tidy"

_INCLUDE = re.compile(r'^\s*#\s*include\s*["<]([^">]+)[">]', re.MULTILINE)
# Clang cannot read GCC's precompiled headers, and each source includes what it uses anyway.
_GCC_ONLY = re.compile(r" -Winvalid-pch| -fpch-\S+| -include \S+/cmake_pch\.hxx| -[oc] \S+")


def included_from(folders: tuple[Path, ...], file: Path) -> list[Path]:
    """The files that `file` includes and that are found in `folders`."""
    paths = (folder / name for name in _INCLUDE.findall(file.read_text()) for folder in folders)
    return [path.resolve() for path in paths if path.is_file()]


def compile_flags() -> dict[Path, list[str]]:
    """The flags that Clang needs to see each translation unit as the build's compiler does."""
    flags = {}
    for entry in json.loads((BUILD / "compile_commands.json").read_text()):
        compiler, *arguments = shlex.split(_GCC_ONLY.sub("", entry["command"]))
        flags[Path(entry["file"])] = [*toolchain_flags(compiler), *arguments]
    return flags


def sources_in(unit: Path) -> list[Path]:
    """A unity file's members, or else the unit itself."""
    if unit.parent.name != "Unity":
        return [unit]
    # The build tree mirrors the sources, and holds FOLDER/CMakeFiles/TARGET.dir/Unity/FILE.
    folders = (ROOT / unit.parents[3].relative_to(BUILD), ROOT, unit.parent)
    return included_from(folders, unit)


@functools.cache
def toolchain_flags(compiler: str) -> list[str]:
    """Points Clang at the headers that conda's GCC finds without being told."""

    def ask(question: str) -> Path:
        return Path(subprocess.check_output([compiler, question], text=True).strip()).resolve()

    return [
        f"--gcc-install-dir={ask('-print-libgcc-file-name').parent}",
        f"--sysroot={ask('-print-sysroot')}",
        f"-isystem{Path(compiler).parents[1] / 'include'}",
    ]


@functools.cache
def direct_includes(file: Path) -> list[Path]:
    """The project's own headers, generated ones too, whatever #if they stand under."""
    return included_from((file.parent, ROOT, BUILD / "proto"), file)


def files_reached(source: Path) -> set[Path]:
    reached, pending = set(), sources_in(source)
    while pending:
        if (file := pending.pop()) not in reached:
            reached.add(file)
            pending += direct_includes(file)
    return reached


def digest(source: Path, flags: list[str]) -> str:
    configs = (folder / ".clang-tidy" for folder in source.parents if folder.is_relative_to(ROOT))
    files = files_reached(source) | set(filter(Path.exists, configs))
    inputs = {
        "source": str(source),
        "flags": flags,
        "files": {str(file): file.read_text() for file in sorted(files)},
        "packages": sorted(path.stem for path in ROOT.glob(".cache/*env/conda-meta/*.json")),
    }
    return hashlib.sha256(json.dumps(inputs).replace(f"{ROOT}", "").encode()).hexdigest()


def passes(source: Path, flags: list[str]) -> bool:
    receipt = CACHE / digest(source, flags)
    if not receipt.exists():
        command = ["clang-tidy", "--quiet", str(source), "--", *flags]
        result = subprocess.run(command, cwd=BUILD, capture_output=True, text=True)
        if result.returncode != 0:
            print(result.stdout or result.stderr, end="", flush=True)
            return False
        receipt.touch()
    return True


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sources", nargs="+", type=lambda name: Path(name).resolve())
    sources = parser.parse_args().sources
    CACHE.mkdir(parents=True, exist_ok=True)
    flags = compile_flags()
    unit_of = {source: unit for unit in flags for source in sources_in(unit)}
    if strays := [str(source) for source in sources if source not in unit_of]:
        raise SystemExit(f"no CMake target compiles {', '.join(strays)}")
    # Whole units, since parsing the libraries' headers is most of the time for any one file.
    units = sorted({unit_of[source] for source in sources})
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        failures = list(pool.map(passes, units, (flags[unit] for unit in units))).count(False)
    print(f"clang-tidy found fault with {failures} of {len(units)} translation units")
    raise SystemExit(failures > 0)


if __name__ == "__main__":
    main()
