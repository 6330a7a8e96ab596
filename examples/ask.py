"""From text to a thresholded answer: related questions find passages, and others find nothing.

    ./run build
    pip install ./client/python sentence-transformers
    ISOTROPE_SERVER_BINARY=build/bin/isotrope-server python examples/ask.py ["a question" ...]

The passages are the docstrings of Python's standard library, so only the encoder is downloaded.
"""

import importlib
import inspect
import sys

import isotrope
from sentence_transformers import SentenceTransformer

ENCODER = "intfloat/e5-small-v2"
MODULES = """argparse asyncio base64 calendar collections csv datetime difflib functools gzip heapq
    itertools json logging math os os.path pathlib random re shutil socket statistics subprocess
    tempfile textwrap threading time urllib.parse uuid zipfile""".split()  # noqa: SIM905
# A few questions of each kind are enough to choose a threshold.
ON_TOPIC = [
    "parse a JSON string",
    "create a temporary directory",
    "run a command and capture its output",
    "shuffle a list",
    "wrap a paragraph to a fixed width",
    "compute the standard deviation",
    "split a URL into its parts",
    "cache the results of a function",
]
OFF_TOPIC = [
    "who won the 1998 World Cup",
    "a recipe for lentil soup",
    "symptoms of the flu",
    "cheap flights to Lisbon",
    "how do I prune a rose bush",
    "the capital of Australia",
    "when were the pyramids built",
    "is my cat overweight",
]
QUESTIONS = ["how do I delete a directory tree?", "what wine goes with salmon?"]


def passages() -> dict[str, str]:
    """The first paragraph about each public function and class."""
    return {
        f"{module}.{name}": " ".join(text.split("\n\n")[0].split())
        for module in MODULES
        for name, member in inspect.getmembers(importlib.import_module(module), callable)
        if not name.startswith("_") and (text := member.__doc__)
    }


def main() -> None:
    model = SentenceTransformer(ENCODER)
    texts = passages()
    with isotrope.LocalServer() as client:
        docs = client.collection("stdlib", encoder=ENCODER)
        vectors = model.encode(list(texts.values()), prompt="passage: ")
        docs.upsert(texts.keys(), vectors, texts.values())
        print(f"Unrelated passages have a cosine of {docs.statistics().baseline.mean:.2f}.")

        docs.promote(docs.fit("center"))
        samples = (model.encode(group, prompt="query: ") for group in (ON_TOPIC, OFF_TOPIC))
        min_z = docs.recommend_threshold(*samples).recommended.z
        print(f"Centred, it is {docs.statistics().baseline.mean:.2f}. Hits need z >= {min_z:.1f}.")

        for question in sys.argv[1:] or QUESTIONS:
            hits = docs.search(model.encode(question, prompt="query: "), k=3, min_z=min_z)
            print(f"\n{question}")
            for hit in hits:
                print(f"  z={hit.z:.1f}  {hit.id}: {hit.text}")
            if not hits:
                print("  Nothing here is related.")


if __name__ == "__main__":
    main()
