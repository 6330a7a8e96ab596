"""Reads the WordNet 3.0 database, as Debian's wordnet-base installs it."""

import os
import random
import re
from dataclasses import dataclass
from pathlib import Path

# WordNet's lexicographer files, in the order of their numbers (see lexnames(5WN)).
_NOUNS = (
    "Tops act animal artifact attribute body cognition communication event feeling food group "
    "location motive object person phenomenon plant possession process quantity relation shape "
    "state substance time"
)
_VERBS = (
    "body change cognition communication competition consumption contact creation emotion motion "
    "perception possession social stative weather"
)
CATEGORIES = (
    ["adj.all", "adj.pert", "adv.all"]
    + [f"noun.{name}" for name in _NOUNS.split()]
    + [f"verb.{name}" for name in _VERBS.split()]
    + ["adj.ppl"]
)


@dataclass(frozen=True)
class Entry:
    """One synonym set."""

    id: str
    headwords: list[str]
    category: str
    hypernym: str  # The id of the first entry that it is a kind or an instance of, if any.
    definition: str
    examples: list[str]

    @property
    def passage(self) -> str:
        """The entry as text. Its examples are left out, so that they can be unseen queries."""
        return f"{', '.join(self.headwords)}: {self.definition}"


def _parse(line: str) -> Entry:
    head, gloss = line.split(" | ", 1)
    offset, category, part_of_speech, count, *rest = head.split()
    words = rest[: 2 * int(count, 16) : 2]
    broader = re.search(r" @i? (\d{8}) (\w) ", head)
    return Entry(
        id=f"{part_of_speech}{offset}",
        headwords=[re.sub(r"\(\w+\)$", "", word).replace("_", " ") for word in words],
        category=CATEGORIES[int(category)],
        hypernym=broader[2] + broader[1] if broader else "",
        definition=gloss.split('"')[0].strip(" ;:"),
        examples=re.findall(r'"([^"]+)"', gloss),
    )


def read_entries() -> list[Entry]:
    """All 117,659 entries. Set WNSEARCHDIR if the database is not where Debian puts it."""
    folder = Path(os.environ.get("WNSEARCHDIR", "/usr/share/wordnet"))
    if not (folder / "data.noun").exists():
        raise SystemExit(f"no WordNet in {folder}: install wordnet-base, or set WNSEARCHDIR")
    return [
        _parse(line)
        for part in ("noun", "verb", "adj", "adv")
        for line in (folder / f"data.{part}").read_text().splitlines()
        if not line.startswith(" ")  # The licence at the top of each file is indented.
    ]


def shuffled_texts() -> tuple[list[str], list[str]]:
    """WordNet's passages and its example sentences, each in a fixed random order."""
    entries = read_entries()
    passages = [entry.passage for entry in entries]
    examples = sorted({text for entry in entries for text in entry.examples})
    random.Random(1).shuffle(passages)
    random.Random(2).shuffle(examples)
    return passages, examples
