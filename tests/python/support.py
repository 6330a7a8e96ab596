"""Oracles, data, and a way to watch a client's calls."""

import zlib

import numpy as np

TOPICS = {
    "cat": "the cat sleeps on the sofa",
    "kitten": "a small cat sleeps on the sofa",
    "dog": "the dog sleeps in the yard",
    "bread": "knead dough and bake bread",
    "rocket": "engines lift a rocket to orbit",
    "tide": "moon pulls ocean tides",
    "piano": "tune piano strings yearly",
    "code": "error XJ900 means overflow",
}


def unit(rows):
    rows = np.asarray(rows, np.float64)
    return rows / np.linalg.norm(rows, axis=-1, keepdims=True)


def embed(text):
    """A bag of words, so texts that share words are close. It cannot see words with digits."""
    words = [word for word in text.split() if word.isalpha()] or [""]
    vectors = (np.random.default_rng(zlib.crc32(word.encode())).normal(size=256) for word in words)
    return unit(sum(vectors)).tolist()


def watch(client, before=lambda method: None):
    """The names of the methods that `client` calls from now on. They still reach the server."""
    connection, called = client._connection, []
    channel = connection.channel

    class Watched:
        close = channel.close

        def __getattr__(self, kind):
            def stub(path, **options):
                called.append(path.rpartition("/")[2])
                before(called[-1])
                return getattr(channel, kind)(path, **options)

            return stub

    connection.channel = Watched()
    return called
