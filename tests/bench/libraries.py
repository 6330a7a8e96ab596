"""The libraries that Isotrope is compared with, each from its makers' package.

Each is given unit vectors that are already transformed, so its times leave out the transform that
Isotrope's include. A builder returns `search(queries, k, setting, threads) -> ids`, and ladders of
settings along which recall rises.
"""

import os
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

CORES = len(os.sched_getaffinity(0))
BEAMS = [10, 16, 24, 32, 48, 64, 96, 128, 192, 256, 384, 512, 768, 1024, 1536, 2048, 3072]


@dataclass
class Built:
    search: Callable
    ladders: list[list]
    # If not, a batch on one thread is one query after another, with no Python in between.
    shares_work_in_a_batch: bool = False


def lists_for(rows):
    return round(2 * len(rows) ** 0.5)


def probes_for(rows):
    lists = lists_for(rows)
    return sorted({min(lists, round(2 ** (step / 2))) for step in range(2, 26)})


def faiss_index(rows, factory, ladders, shares_work_in_a_batch=True):
    import faiss

    faiss.omp_set_num_threads(CORES)
    index = faiss.index_factory(rows.shape[1], factory)
    if "HNSW" in factory:
        index.hnsw.efConstruction = 100
    sample = np.random.default_rng(0).permutation(len(rows))[: 64 * lists_for(rows)]
    index.train(rows[np.sort(sample)])
    index.add(rows)
    applied = None

    def search(queries, k, setting, threads):
        nonlocal applied
        if applied != (setting, threads):
            applied = (setting, threads)
            faiss.omp_set_num_threads(threads)
            faiss.ParameterSpace().set_index_parameters(index, setting)
        return index.search(queries, k)[1]

    return Built(search, ladders, shares_work_in_a_batch)


def refined_ladders(rows, factors):
    return [[f"nprobe={n},k_factor_rf={factor}" for n in probes_for(rows)] for factor in factors]


def faiss_flat(rows):
    return faiss_index(rows, "Flat", [[""]])


def faiss_hnsw(rows):
    return faiss_index(rows, "HNSW32", [[f"efSearch={beam}" for beam in BEAMS]], False)


def faiss_ivfpq(rows):
    factory = f"IVF{lists_for(rows)},PQ{rows.shape[1] // 2}x4fs,RFlat"
    return faiss_index(rows, factory, refined_ladders(rows, [3, 8]))


def faiss_rabitq(rows):
    factory = f"RR{rows.shape[1]},IVF{lists_for(rows)},RaBitQfs,RFlat"
    return faiss_index(rows, factory, refined_ladders(rows, [10, 30]))


def hnswlib_graph(rows):
    import hnswlib

    index = hnswlib.Index("ip", rows.shape[1])
    index.init_index(len(rows), M=32, ef_construction=100)
    index.add_items(rows, num_threads=CORES)

    def search(queries, k, beam, threads):
        index.set_ef(beam)
        return index.knn_query(queries, k, num_threads=threads)[0]

    return Built(search, [BEAMS])


def usearch_graph(rows):
    from usearch.index import Index

    index = Index(ndim=rows.shape[1], metric="ip", dtype="f16", connectivity=32, expansion_add=100)
    index.add(np.arange(len(rows)), rows, threads=CORES)

    def search(queries, k, beam, threads):
        index.expansion_search = beam
        return index.search(queries, k, threads=threads).keys

    return Built(search, [BEAMS])


def symphonyqg(rows):
    from rabitqlib import SymqgIndex

    index = SymqgIndex(rows.shape[1], max_degree=32, seed=1)
    index.add(rows, num_threads=CORES)

    def search(queries, k, beam, threads):
        return index.search(queries, k, ef_search=max(beam, k), num_threads=threads)[0]

    return Built(search, [BEAMS])


def rabitqlib_ivf(rows):
    from rabitqlib import IvfIndex

    index = IvfIndex(rows.shape[1], lists_for(rows), nbits=9, seed=1)
    index.add(rows, num_threads=CORES, fast_quantization=True)

    def search(queries, k, probes, threads):
        return index.search(queries, k, nprobe=probes, num_threads=threads)[0]

    return Built(search, [probes_for(rows)])


def scann_tree(rows):
    import scann

    lists = lists_for(rows)
    builder = scann.scann_ops_pybind.builder(rows, 10, "dot_product")
    builder = builder.tree(
        lists, 1, training_sample_size=64 * lists, spherical=True, soar_lambda=1.5
    )
    builder = builder.score_ah(2, anisotropic_quantization_threshold=0.2).reorder(100)
    builder.set_n_training_threads(CORES)
    index = builder.build()
    index.set_num_threads(CORES)

    def search(queries, k, setting, threads):
        probes, factor = setting
        if threads == 1:
            return index.search(queries[0], k, factor * k, probes)[0]
        return index.search_batched_parallel(queries, k, factor * k, probes)[0]

    ladders = [[(probes, factor) for probes in probes_for(rows)] for factor in (3, 8)]
    return Built(search, ladders, shares_work_in_a_batch=True)


LIBRARIES = {
    "faiss-flat": faiss_flat,
    "faiss-hnsw": faiss_hnsw,
    "faiss-ivfpq": faiss_ivfpq,
    "faiss-rabitq": faiss_rabitq,
    "hnswlib": hnswlib_graph,
    "usearch": usearch_graph,
    "symphonyqg": symphonyqg,
    "rabitqlib-ivf": rabitqlib_ivf,
    "scann": scann_tree,
}
