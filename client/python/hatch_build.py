"""Generates the package isotrope.v1 from the repository's .proto files, at build time."""

import re
import shutil
import subprocess
import sys
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


def generate(protos: Path, source: Path) -> None:
    package = source / "isotrope" / "v1"
    files = sorted(protos.glob("isotrope/v1/*.proto"))
    shutil.rmtree(package, ignore_errors=True)
    flags = [f"-I{protos}", f"--python_out={source}", f"--pyi_out={source}"]
    subprocess.run([sys.executable, "-m", "grpc_tools.protoc", *flags, *files], check=True)

    # Tells type checkers what answers each request; see Request in _connection.py.
    for stub in package.glob("*.pyi"):
        request = r"(?m)^class (\w+)Request\(.*:$"
        stub.write_text(re.sub(request, r"\g<0>\n    _response: \1Response", stub.read_text()))

    imports = "".join(f"from .{file.stem}_pb2 import *\n" for file in files)
    (package / "__init__.py").write_text(f'"""The messages and enums of the API."""\n\n{imports}')


class GenerateStubs(BuildHookInterface):  # type: ignore[type-arg]
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        root = Path(self.root)
        if not (root / "PKG-INFO").exists():  # An sdist already holds them.
            generate(root.parents[1] / "proto", root / "src")
