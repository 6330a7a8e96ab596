"""The table of layers in docs/architecture.md, against what lib/ includes."""

import re

from support.paths import ROOT


def documented_uses():
    text = (ROOT / "docs" / "architecture.md").read_text()
    layers = text.split("## Layers")[1].split("\n## ")[0]
    rows = re.findall(r"^\| `(\w+)` \|.*\|(.*)\|$", layers, re.MULTILINE)
    return {layer: set(re.findall(r"`(\w+)`", uses)) for layer, uses in rows}


def included_folders(folder):
    """Layers by their names, and anything else of this checkout by its top folder."""
    text = "".join(file.read_text() for file in folder.iterdir())
    found = re.findall(r'^#include "(?:lib/(\w+)|(server|client|tests))/', text, re.MULTILINE)
    return {layer or outside for layer, outside in found} - {folder.name}


def test_each_layer_includes_what_the_table_says():
    uses = documented_uses()
    folders = {path.name: path for path in (ROOT / "lib").iterdir() if path.is_dir()}
    assert uses.keys() == folders.keys()

    def beneath(layer):
        return uses[layer].union(*map(beneath, uses[layer]))

    for layer, folder in folders.items():
        assert uses[layer] <= included_folders(folder) <= beneath(layer), layer
