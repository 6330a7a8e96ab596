import pytest
from langchain_core.documents import Document
from langchain_core.embeddings import Embeddings
from langchain_core.indexing import InMemoryRecordManager, index
from langchain_tests.integration_tests import (
    RetrieversIntegrationTests,
    VectorStoreIntegrationTests,
)

import isotrope
from isotrope.langchain import IsotropeRetriever, IsotropeVectorStore
from support import TOPICS, embed


class Words(Embeddings):
    def embed_query(self, text):
        return embed(text)

    def embed_documents(self, texts):
        return list(map(embed, texts))


@pytest.fixture
def store(collection):
    documents = [
        Document(text, id=id, metadata={"n": n}) for n, (id, text) in enumerate(TOPICS.items())
    ]
    return IsotropeVectorStore.from_documents(documents, Words(), collection=collection)


def ids(documents):
    return [document.id for document in documents]


class TestStandardVectorStore(VectorStoreIntegrationTests):
    @pytest.fixture
    def vectorstore(self, collection):
        return IsotropeVectorStore(collection, self.get_embeddings())


class TestStandardRetriever(RetrieversIntegrationTests):
    retriever_constructor = IsotropeRetriever
    retriever_query_example = "cat"

    @pytest.fixture(autouse=True)
    def _keep(self, store):
        self.store = store

    @property
    def retriever_constructor_params(self):
        return {"vectorstore": self.store}


async def test_min_z_leaves_unrelated_questions_empty(store):
    strict = IsotropeVectorStore(store.collection, Words(), min_z=2)
    for retriever in (strict.as_retriever(), store.as_retriever(min_z=2)):
        assert ids(retriever.invoke("bake bread dough")) == ["bread"]
        assert await retriever.ainvoke("quarterly tax forms") == []
    assert len(strict.similarity_search("quarterly tax forms", min_z=None)) == 4


@pytest.mark.parametrize("hybrid", [False, True])
def test_relevance_falls_from_one_to_zero(store, hybrid):
    scored = store.similarity_search_with_relevance_scores(TOPICS["cat"], k=8, hybrid=hybrid)
    scores = [score for _, score in scored]
    assert scores == sorted(scores, reverse=True)
    assert 1 >= scores[0] > 0.999 > scores[1] > scores[-1] >= 0


async def test_filters_hybrid_and_diversity(store):
    assert ids(store.similarity_search(TOPICS["cat"], 1, filter={"n": {"$gt": 1}})) == ["dog"]
    assert "code" not in ids(store.similarity_search("cat XJ900", 2))
    assert "code" in ids(store.similarity_search("cat XJ900", 3, hybrid=True))
    assert ids(store.similarity_search("the cat sleeps", 2)) == ["cat", "kitten"]
    diverse = await store.amax_marginal_relevance_search("the cat sleeps", 2, lambda_mult=0.2)
    assert diverse[0].id == "cat" and diverse[1].id != "kitten"  # noqa: PT018
    assert (
        store.as_retriever(search_type="mmr", k=2, lambda_mult=0.2).invoke("the cat sleeps")
        == diverse
    )


def test_mistakes_are_not_silent(store):
    with pytest.raises(isotrope.NotFoundError):
        store.similarity_search("cat", version=9)
    with pytest.raises(TypeError, match="min_sigma"):
        store.as_retriever(min_sigma=3).invoke("cat")
    with pytest.raises(isotrope.InvalidArgumentError):
        store.delete()
    assert store.collection.count() == len(TOPICS)


def test_tenants(collection):
    store = IsotropeVectorStore(collection, Words())
    store.add_texts(["cat"], ids=["a"], tenant="acme")
    store.add_texts(["dog"], ids=["a"], tenant="other")
    assert [d.page_content for d in store.as_retriever(tenant="other").invoke("cat")] == ["dog"]


def test_the_indexing_api_keeps_it_in_step(collection):
    store, manager = IsotropeVectorStore(collection, Words()), InMemoryRecordManager("docs")
    for texts in (["cat", "dog"], ["dog", "bread"]):
        index(list(map(Document, texts)), manager, store, cleanup="full", key_encoder="sha256")
    assert sorted(next(collection.scroll()).texts) == ["bread", "dog"]


def test_a_tenants_store_refuses_another_tenant(collection):
    ann, bob = (IsotropeVectorStore(collection.for_tenant(t), Words()) for t in ("ann", "bob"))
    ann.add_texts(["cat"], ids=["mine"])
    bob.add_texts(["cat"], ids=["secret"])
    for trespass in (
        lambda: ann.similarity_search("cat", tenant="bob"),
        lambda: ann.as_retriever(tenant="bob").invoke("cat"),
        lambda: ann.add_texts(["dog"], tenant="bob"),
        lambda: ann.delete(["secret"], tenant="bob"),
    ):
        with pytest.raises(isotrope.InvalidArgumentError, match="not 'bob'"):
            trespass()
    assert ids(ann.similarity_search("cat", tenant="ann")) == ["mine"]
    unbound = IsotropeVectorStore(collection, Words())
    assert ids(unbound.similarity_search("cat", tenant="bob")) == ["secret"]
