"""The peers of filtered search. Record i has the field `slot`, and a filter is `slot < kept`.

Each is a context manager that loads the transformed rows, and yields a function from `kept` to a
`Built`. FAISS is handed the filter's bitmap, while the servers evaluate it for each query.
"""

import contextlib
import tempfile
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np
from databases import load_milvus, load_pgvector, postgres
from libraries import CORES, Built, lists_for

SLOTS = 1000
BEAMS = [16, 40, 100, 250, 600, 1000]


def slots_of(rows):
    """As in library_bench.cc."""
    return np.arange(len(rows)) * 7919 % SLOTS


def padded(rankings, k):
    return [[*ids, *[-1] * (k - len(ids))] for ids in rankings]


@contextlib.contextmanager
def faiss_selector(kind, rows):
    import faiss

    lists = lists_for(rows)
    factory = {
        "flat": "Flat",
        "hnsw": "HNSW32",
        "ivfpq": f"IVF{lists},PQ{rows.shape[1] // 2}x4fs,RFlat",
    }[kind]
    faiss.omp_set_num_threads(CORES)
    index = faiss.index_factory(rows.shape[1], factory)
    index.train(rows[np.random.default_rng(0).permutation(len(rows))[: 64 * lists]])
    index.add(rows)
    probes = sorted({min(lists, 2**step) for step in range(4, 14)})
    ladders = {
        "flat": [[0]],
        "hnsw": [[*BEAMS, 2500]],
        "ivfpq": [[(count, factor) for count in probes] for factor in (3, 8)],
    }[kind]

    def narrowed(kept):
        bitmap = np.packbits(slots_of(rows) < kept, bitorder="little")
        selector = faiss.IDSelectorBitmap(bitmap)

        def search(queries, k, setting, threads):
            faiss.omp_set_num_threads(threads)
            if kind == "flat":
                parameters = faiss.SearchParameters(sel=selector)
            elif kind == "hnsw":
                parameters = faiss.SearchParametersHNSW(sel=selector, efSearch=setting)
            else:
                scan = faiss.SearchParametersIVF(sel=selector, nprobe=setting[0])
                parameters = faiss.IndexRefineSearchParameters(
                    k_factor=setting[1], base_index_params=scan
                )
            return index.search(queries, k, params=parameters)[1]

        return Built(search, ladders, shares_work_in_a_batch=kind != "hnsw")

    yield narrowed


@contextlib.contextmanager
def pgvector(rows):
    """One statement runs many queries, so that no Python is timed. A beam of 0 is exact search."""
    from pgvector import Vector
    from pgvector.psycopg import register_vector

    with postgres() as connect:
        connections = [connect() for _ in range(CORES)]
        load_pgvector(connections[0], rows, slot=slots_of(rows))
        for connection in connections:
            register_vector(connection)
            connection.execute("SET hnsw.iterative_scan = relaxed_order")

        def ask(connection, queries, k, beam, kept):
            connection.execute(f"SET hnsw.ef_search = {beam or 1}; SET enable_sort = {not beam}")
            order = "v <#> q" if beam else "(v <#> q) + 0"
            best = f"SELECT id FROM items WHERE slot < {kept} ORDER BY {order} LIMIT {k}"
            statement = f"SELECT ARRAY({best}) FROM unnest(%b::vector[]) AS q"
            found = connection.execute(statement, [list(map(Vector, queries))], prepare=False)
            return padded([ids for (ids,) in found], k)

        def search(kept, queries, k, beam, threads):
            with ThreadPoolExecutor(threads) as pool:
                parts = pool.map(
                    partial(ask, k=k, beam=beam, kept=kept),
                    connections,
                    np.array_split(queries, threads),
                )
                return np.concatenate(list(parts))

        yield lambda kept: Built(partial(search, kept), [[0], BEAMS])


@contextlib.contextmanager
def milvus_lite(rows):
    from pymilvus import MilvusClient

    with tempfile.TemporaryDirectory() as folder:
        client = MilvusClient(f"{folder}/bench.db")
        load_milvus(client, rows, slot=slots_of(rows))

        def search(kept, queries, k, beam, _threads):
            found = client.search(
                "items",
                queries.tolist(),
                f"slot < {kept}",
                k,
                search_params={"params": {"ef": beam}},
            )
            return padded([[hit["id"] for hit in hits] for hits in found], k)

        yield lambda kept: Built(
            partial(search, kept), [[*BEAMS, 2500]], shares_work_in_a_batch=True
        )
        client.close()


PEERS = {f"faiss-{kind}": partial(faiss_selector, kind) for kind in ("flat", "hnsw", "ivfpq")}
PEERS |= {"pgvector": pgvector, "milvus-lite": milvus_lite}
