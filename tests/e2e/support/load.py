"""Work that keeps a server busy."""

from support.data import cone


def slow_search(api, rng):
    """The fields of a SearchRequest that computes for a good part of a second, in many slices."""
    collection = api.load(cone(rng, 8000, 128))
    queries = [{"id": str(row % 8000)} for row in range(16000)]
    return {"collection": collection.name, "queries": queries, "k": 1, "exact": True}
