"""Follows and cancels background work."""

from isotrope import v1
from isotrope._api.base import Scope
from isotrope._progress import progress_bar
from isotrope._steps import Steps, operation
from isotrope.errors import error_for

_POLL_MS = 250
_BAR = "{l_bar}{bar}| {elapsed}{postfix}"


def _job_id(job: int | v1.Job) -> int:
    return job.id if isinstance(job, v1.Job) else job


class JobApi(Scope):
    @operation
    def jobs(self) -> Steps[list[v1.Job]]:
        """The latest jobs, oldest first."""
        return list((yield from self._call(v1.ListJobsRequest())).jobs)

    @operation
    def cancel_job(self, job: int | v1.Job) -> Steps[v1.Job]:
        """Asks a job to stop. Interrupting a wait for it does not."""
        return (yield from self._call(v1.CancelJobRequest(id=_job_id(job)))).job

    @operation
    def wait(self, job: int | v1.Job) -> Steps[v1.Job]:
        """Returns once the job has succeeded, or raises its error."""
        request = v1.GetJobRequest(id=_job_id(job), wait_ms=_POLL_MS)
        job = (yield from self._call(request)).job
        with progress_bar(
            self._connection.progress, job.description, total=1, bar_format=_BAR, leave=False
        ) as bar:
            while job.state in (v1.JOB_STATE_QUEUED, v1.JOB_STATE_RUNNING):
                bar.set_postfix_str(job.stage or "queued", refresh=False)
                bar.update(job.progress - bar.n)
                job = (yield from self._call(request)).job
        if job.state != v1.JOB_STATE_SUCCEEDED:
            raise error_for(job.error_code, job.error)
        return job

    @operation
    def report(self, job: int | v1.Job) -> Steps[v1.Report]:
        """What a job found, after waiting for it."""
        job = yield from JobApi.wait(self, job)
        return (yield from self._call(v1.GetReportRequest(job=job.id))).report
