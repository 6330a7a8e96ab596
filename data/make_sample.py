"""Rebuilds sample/, the WordNet vectors that the demo runs on."""

import json
import random
from pathlib import Path

import numpy as np
from encoders import E5, Encoder
from wordnet import read_entries

SAMPLE = Path(__file__).parent / "sample"
CATEGORIES = ["animal", "artifact", "body", "feeling", "food", "location", "person", "plant"]
ENTRIES_PER_CATEGORY = 650
QUESTIONS = {
    "related": "a large wild cat that hunts at night",
    "unrelated": "how do I roll back a kubernetes deployment",
}


def main() -> None:
    everything = read_entries()
    rng = random.Random(1)
    entries = []
    for name in CATEGORIES:
        members = [entry for entry in everything if entry.category == f"noun.{name}"]
        entries += rng.sample(members, min(len(members), ENTRIES_PER_CATEGORY))

    encoder = Encoder(E5)
    vectors = encoder.sentences([f"passage: {entry.passage}" for entry in entries])
    SAMPLE.mkdir(exist_ok=True)
    np.save(SAMPLE / "vectors.npy", vectors.astype(np.float16))
    with (SAMPLE / "records.jsonl").open("w") as records:
        for entry in entries:
            row = {"id": entry.id, "text": entry.headwords[0], "category": entry.category[5:]}
            print(json.dumps(row | {"hypernym": entry.hypernym}), file=records)
    for name, text in QUESTIONS.items():
        vector = encoder.sentences([f"query: {text}"])[0].astype(float).round(6).tolist()
        row = {"id": name, "text": text, "vector": vector}
        (SAMPLE / f"{name}.jsonl").write_text(json.dumps(row) + "\n")


if __name__ == "__main__":
    main()
