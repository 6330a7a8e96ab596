"""Generates Python stubs from proto/ on import, as any user of the API would."""

import importlib
import subprocess
import sys
import tempfile
from pathlib import Path

from support.paths import ROOT

_TOOLS = Path(sys.prefix) / "bin"
_PROTO = ROOT / "proto"


def _generate():
    """Yields the modules of each file: its messages, and its stubs."""
    files = sorted(_PROTO.glob("isotrope/v1/*.proto"))
    with tempfile.TemporaryDirectory() as out:
        plugin = f"--plugin=protoc-gen-grpc={_TOOLS / 'grpc_python_plugin'}"
        flags = [f"-I{_PROTO}", plugin, f"--python_out={out}", f"--grpc_out={out}"]
        subprocess.run([_TOOLS / "protoc", *flags, *files], check=True)
        sys.path.insert(0, out)
        for file in files:
            module = f"isotrope.v1.{file.stem}_pb2"
            yield importlib.import_module(module), importlib.import_module(f"{module}_grpc")
        sys.path.remove(out)


class _Names:
    """Every message and enum value of isotrope.v1, such as `pb.Record` and `pb.CAUSE_MEAN`."""


pb = _Names()
SERVICES = {}  # The descriptor of each service, and its stub class.

for _messages, _stubs in _generate():
    vars(pb).update((name, value) for name, value in vars(_messages).items() if name[0].isupper())
    for _name, _service in _messages.DESCRIPTOR.services_by_name.items():
        SERVICES[_service] = getattr(_stubs, f"{_name}Stub")
