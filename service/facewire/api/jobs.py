"""/v1/jobs."""

from typing import Literal

from fastapi.responses import FileResponse

from facewire.api.depends import FILE_ANSWER, CurrentJobs, data_router
from facewire.jobs.requests import Job, JobRequest

router = data_router("jobs")

_MEDIA_TYPES = {"jsonl": "application/jsonl", "csv": "text/csv", "fwm": "application/octet-stream"}


@router.post("", status_code=202)
def start_job(request: JobRequest, jobs: CurrentJobs) -> Job:
    return jobs.submit(request)


@router.get("")
def list_jobs(jobs: CurrentJobs) -> list[Job]:
    return jobs.newest()


@router.get("/{job_id}")
def get_job(job_id: str, jobs: CurrentJobs) -> Job:
    return jobs.get(job_id)


@router.post("/{job_id}/cancel")
def cancel_job(job_id: str, jobs: CurrentJobs) -> Job:
    """A job that has begun to store its work goes on to its end."""
    return jobs.cancel(job_id)


@router.delete("/{job_id}", status_code=204)
def delete_job(job_id: str, jobs: CurrentJobs) -> None:
    """Cancel a job that has not ended; remove one that has, with its results."""
    jobs.delete(job_id)


@router.get("/{job_id}/results.{suffix}", response_class=FileResponse, responses=FILE_ANSWER)
def download_results(
    job_id: str, suffix: Literal["jsonl", "csv", "fwm"], jobs: CurrentJobs
) -> FileResponse:
    file = jobs.result(job_id, suffix)
    return FileResponse(file, media_type=_MEDIA_TYPES[suffix], filename=file.name)
