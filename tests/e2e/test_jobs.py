"""A fit runs in the background, where it can be followed and cancelled."""

import pytest

from support.client import eventually, fails, scored_hits
from support.data import cone
from support.stubs import pb

ENDED = (pb.JOB_STATE_SUCCEEDED, pb.JOB_STATE_FAILED, pb.JOB_STATE_CANCELLED)


@pytest.fixture
def slow_to_fit(api, rng):
    """Its fit outlasts hundreds of calls."""
    collection = api.load(cone(rng, 1500, 768))
    yield collection
    collection.DropCollection()


def test_a_job_ends_with_its_version_and_moves_no_label(api, rng):
    vectors = cone(rng, 100, 8)
    collection = api.load(vectors)
    before = collection.search(vectors[:5])
    job = collection.wait(collection.Fit(spec="zca").job)
    assert (job.state, job.version, job.error) == (pb.JOB_STATE_SUCCEEDED, 2, "")
    assert "zca" in job.description
    assert job.end_time.ToNanoseconds() >= job.create_time.ToNanoseconds() > 0
    assert collection.ListJobs().jobs == [job]
    assert collection.CancelJob(id=job.id).job == job
    after = collection.search(vectors[:5])
    assert (after.version, after.results) == (1, before.results)


def test_searches_and_writes_go_on_during_a_fit(slow_to_fit, rng):
    job = slow_to_fit.Fit(spec="zca").job
    written, progress = {}, []
    while (job := slow_to_fit.GetJob(id=job.id).job).state not in ENDED:
        if job.state == pb.JOB_STATE_RUNNING:
            progress.append((job.stage, job.progress))
        id_, vector = f"late-{len(written)}", cone(rng, 1, 768)[0]
        slow_to_fit.upsert([vector], [id_])
        written[id_] = vector
        reply = slow_to_fit.search([vector], k=1)
        assert (reply.version, reply.results[0].hits[0].id) == (1, id_)

    assert len(set(progress)) > 1
    assert all(0 <= done <= 1 for _, done in progress)
    reply = slow_to_fit.search(written.values(), k=1, version=slow_to_fit.version_made_by(job))
    assert [hits[0][0] for hits in scored_hits(reply)] == list(written)


def test_cancelled_jobs_change_nothing(slow_to_fit):
    running, queued = (slow_to_fit.Fit(spec="zca").job for _ in range(2))
    eventually(lambda: slow_to_fit.GetJob(id=running.id).job.state != pb.JOB_STATE_QUEUED)
    for job in (queued, running):
        slow_to_fit.CancelJob(id=job.id)
    for job in (queued, running):
        with fails("CANCELLED"):
            slow_to_fit.version_made_by(job)
    jobs = [(job.id, job.state) for job in slow_to_fit.ListJobs().jobs]
    assert jobs == [(job.id, pb.JOB_STATE_CANCELLED) for job in (running, queued)]
    assert len(slow_to_fit.ListVersions().versions) == 1


def test_a_fit_does_not_outlive_its_collection(slow_to_fit, rng):
    slow_to_fit.Fit(spec="zca")
    slow_to_fit.DropCollection()
    slow_to_fit.CreateCollection(dimension=4)
    slow_to_fit.upsert(cone(rng, 20, 4))
    slow_to_fit.fit("center")
    assert [version.output_dimension for version in slow_to_fit.ListVersions().versions] == [4, 4]


@pytest.mark.parametrize("rpc", ["GetJob", "CancelJob"])
def test_an_unknown_job_is_not_found(api, rpc):
    with fails("NOT_FOUND", "job", 41):
        getattr(api.create(2), rpc)(id=41)
