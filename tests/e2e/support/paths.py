"""Where things are in the checkout."""

from pathlib import Path

ROOT = Path(__file__).resolve().parents[3]
BIN = ROOT / "build" / "bin"
SAMPLE = ROOT / "data" / "sample"
SYNTHETIC = ROOT / "tests" / "data" / "synthetic"
