"""Turns text into vectors with a Hugging Face encoder, loaded by name."""

from collections.abc import Iterator, Sequence

import numpy as np
import torch
from numpy.typing import NDArray
from transformers import AutoModel, AutoTokenizer

Vectors = NDArray[np.float32]

E5 = "intfloat/e5-small-v2"
MINILM = "sentence-transformers/all-MiniLM-L6-v2"
DISTILBERT = "distilbert/distilbert-base-uncased"

_TOKENS_PER_BATCH = 2048


class Encoder:
    def __init__(self, name: str, max_tokens: int = 256) -> None:
        self._tokenizer = AutoTokenizer.from_pretrained(name)
        self._model = AutoModel.from_pretrained(name).eval()
        self._max_tokens = max_tokens

    def sentences(self, texts: Sequence[str]) -> Vectors:
        """One mean-pooled, unit-length row for each text."""
        pooled = np.empty((len(texts), self._model.config.hidden_size), np.float32)
        for rows, states in self._batches(texts):
            pooled[rows] = states.mean(axis=1)
        pooled /= np.linalg.norm(pooled, axis=1, keepdims=True)
        return pooled

    def tokens(self, texts: Sequence[str], count: int) -> Vectors:
        """The states of the first `count` tokens of `texts`, without the start and end markers."""
        ends = np.cumsum([len(ids) - 2 for ids in self._token_ids(texts)])
        if ends[-1] < count:
            raise ValueError(f"the texts hold {ends[-1]} tokens, not {count}")
        used = texts[: int(np.searchsorted(ends, count)) + 1]
        by_text: dict[int, Vectors] = {}
        for rows, states in self._batches(used):
            by_text.update(zip(rows.tolist(), states[:, 1:-1], strict=True))
        return np.concatenate([by_text[row] for row in range(len(used))])[:count]

    def _token_ids(self, texts: Sequence[str]) -> list[list[int]]:
        encoded = self._tokenizer(list(texts), truncation=True, max_length=self._max_tokens)
        return list(encoded["input_ids"])

    def _batches(self, texts: Sequence[str]) -> Iterator[tuple[NDArray[np.intp], Vectors]]:
        """Yields row numbers and their states. A batch is of one length, so nothing is padded."""
        ids = self._token_ids(texts)
        lengths = np.array([len(row) for row in ids])
        for length in np.unique(lengths):
            same_length = np.flatnonzero(lengths == length)
            step = max(1, _TOKENS_PER_BATCH // int(length))
            for start in range(0, len(same_length), step):
                rows = same_length[start : start + step]
                with torch.inference_mode():
                    output = self._model(input_ids=torch.tensor([ids[row] for row in rows]))
                yield rows, output.last_hidden_state.numpy()
