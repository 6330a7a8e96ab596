"""Where things are in the checkout."""

import os
from pathlib import Path

ROOT = Path(__file__).resolve().parents[3]
BIN = Path(os.environ.get("ISOTROPE_TEST_BIN", ROOT / "build" / "bin"))
SAMPLE = ROOT / "data" / "sample"
SYNTHETIC = ROOT / "tests" / "data" / "synthetic"
