import pytest
from llama_index.core import VectorStoreIndex
from llama_index.core.embeddings import BaseEmbedding
from llama_index.core.schema import NodeRelationship, RelatedNodeInfo, TextNode
from llama_index.core.vector_stores import MetadataFilter, MetadataFilters, VectorStoreQuery
from llama_index.core.vector_stores.utils import build_metadata_filter_fn

import isotrope
from isotrope.llama_index import IsotropeVectorStore
from support import TOPICS, embed

METADATA = {
    id: {
        "n": n,
        "tags": ["all", f"mod{n % 3}"],
        **({"note": ["", "x", []][n % 3]} if n < 6 else {}),
    }
    for n, id in enumerate(TOPICS)
}


class Words(BaseEmbedding):
    def _get_query_embedding(self, query):
        return embed(query)

    async def _aget_query_embedding(self, query):
        return embed(query)

    def _get_text_embedding(self, text):
        return embed(text)


def node(id):
    source = RelatedNodeInfo(node_id="pets" if id in ("cat", "kitten", "dog") else "rest")
    return TextNode(
        id_=id,
        text=TOPICS[id],
        metadata=METADATA[id],
        embedding=embed(TOPICS[id]),
        relationships={NodeRelationship.SOURCE: source},
    )


@pytest.fixture
def index(collection):
    index = VectorStoreIndex.from_vector_store(IsotropeVectorStore(collection), Words())
    assert index.as_retriever().retrieve("cat") == []
    index.insert_nodes(list(map(node, TOPICS)))
    return index


def found(index, question, k=2, **options):
    scored = index.as_retriever(similarity_top_k=k, **options).retrieve(question)
    assert all(0 <= each.score <= 1 for each in scored)
    return [each.node_id for each in scored]


def where(key, operator, value):
    return MetadataFilter(key=key, operator=operator, value=value)


async def test_nodes_come_back_whole(index):
    (best,) = await index.as_retriever(similarity_top_k=1).aretrieve(TOPICS["dog"])
    assert best.score == pytest.approx(1)
    assert best.node == node("dog").model_copy(update={"embedding": None})
    (stored,) = await index.vector_store.aget_nodes(["dog"])
    assert stored.embedding == pytest.approx(node("dog").embedding)


def test_min_z(index, collection):
    strict = VectorStoreIndex.from_vector_store(IsotropeVectorStore(collection, min_z=2), Words())
    assert found(strict, "bake bread dough") == ["bread"]
    assert found(strict, "quarterly tax forms") == []
    assert found(index, "quarterly tax forms", vector_store_kwargs={"min_z": 2}) == []


def test_filters_agree_with_llama_indexs_own(index):
    tests = [
        *(where("n", operator, 3) for operator in ("==", "!=", "<", "<=", ">", ">=")),
        *(where("n", operator, [1, 4]) for operator in ("in", "nin")),
        *(where("tags", "any", ["mod0", "mod1"]), where("tags", "all", ["all", "mod1"])),
        *(where("tags", "contains", "mod2"), where("note", "is_empty", None)),
        where("note", "!=", "x"),
    ]
    for test in tests:
        for condition in ("and", "or", "not"):
            filters = MetadataFilters(filters=[test, where("n", "<", 5)], condition=condition)
            expected = set(filter(build_metadata_filter_fn(METADATA.get, filters), TOPICS))
            assert set(found(index, "cat", k=8, filters=filters)) == expected, filters
            nested = MetadataFilters(filters=[filters])
            assert {n.node_id for n in index.vector_store.get_nodes(filters=nested)} == expected
    with pytest.raises(isotrope.InvalidArgumentError, match="text_match"):
        found(index, "cat", filters=MetadataFilters(filters=[where("note", "text_match", "x")]))


def test_modes(index):
    assert found(index, "XJ900", vector_store_query_mode="text_search") == ["code"]
    assert "code" not in found(index, "cat XJ900", vector_store_query_mode="hybrid", alpha=1)
    assert found(index, "cat XJ900", vector_store_query_mode="hybrid", alpha=0)[0] == "code"
    assert found(index, "the cat sleeps") == ["cat", "kitten"]
    mmr = {"vector_store_query_mode": "mmr", "vector_store_kwargs": {"mmr_threshold": 0.2}}
    assert "kitten" not in found(index, "the cat sleeps", **mmr)


async def test_documents_and_nodes_are_chosen_by_id(index, collection):
    store = index.vector_store
    query = VectorStoreQuery(embed("cat"), 8, doc_ids=["pets"], node_ids=["dog", "bread"])
    assert store.query(query).ids == ["dog"]
    index.delete_ref_doc("pets")
    store.delete_nodes([])
    await store.adelete_nodes(["bread", "tide"], MetadataFilters(filters=[where("n", ">", 3)]))
    assert next(collection.scroll()).ids == ["bread", "code", "piano", "rocket"]
    await store.aclear()
    assert store.get_nodes() == []


def test_records_from_elsewhere_are_nodes_too(index, collection):
    collection.upsert("plain", embed("zebra"), "zebra", {"legs": 4})
    (best,) = index.as_retriever(similarity_top_k=1).retrieve("zebra")
    assert (best.node_id, best.text, best.metadata) == ("plain", "zebra", {"legs": 4})


def test_nodes_of_tenants_need_a_tenant(collection):
    ann, bob = (IsotropeVectorStore(collection.for_tenant(t)) for t in ("ann", "bob"))
    unbound = IsotropeVectorStore(collection)
    assert unbound.get_nodes() == ann.get_nodes() == []
    ann.add([node("cat")])
    bob.add([node("dog")])
    some = MetadataFilters(filters=[where("n", ">=", 0)])
    for unscoped in (
        unbound.get_nodes,
        lambda: unbound.get_nodes(["dog"], some),
        lambda: unbound.delete("pets"),
        lambda: unbound.delete_nodes(filters=some),
    ):
        with pytest.raises(isotrope.InvalidArgumentError, match="tenant"):
            unscoped()
    assert [each.node_id for each in ann.get_nodes()] == ["cat"]


def test_empty_choices_widen_nothing(index, collection):
    assert found(index, "cat", doc_ids=[]) == []
    assert found(index, "cat", filters=MetadataFilters(filters=[], condition="or")) == []
    empty = MetadataFilters(filters=[])
    assert len(found(index, "cat", filters=empty)) == 2
    for condition in ("or", "and"):
        filters = MetadataFilters(filters=[empty, where("n", "==", 2)], condition=condition)
        assert found(index, "cat", filters=filters) == ["dog"]
        for unclear in (filters, MetadataFilters(filters=[filters]), empty):
            with pytest.raises(isotrope.InvalidArgumentError, match="delete"):
                index.vector_store.delete_nodes(filters=unclear)
    assert collection.count() == len(TOPICS)
