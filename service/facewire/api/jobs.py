"""/v1/jobs."""

from typing import Annotated

from fastapi import Query, Response
from fastapi.responses import FileResponse

from facewire.api.depends import (
    FILE_ANSWER,
    FILE_BODY,
    MAX_VIDEO_BYTES,
    CurrentJobs,
    Upload,
    data_router,
)
from facewire.errors import NotFoundError
from facewire.jobs.client import MAX_LISTED
from facewire.jobs.requests import Job, JobRequest, UploadRequest

router = data_router("jobs")

_MEDIA_TYPES = {
    **dict.fromkeys(("results.csv", "summary.csv", "events.csv"), "text/csv"),
    "results.jsonl": "application/jsonl",
    "results.json": "application/json",
    "results.fwm": "application/octet-stream",
    "report.html": "text/html",
}


@router.post("", status_code=202)
def start_job(request: JobRequest, jobs: CurrentJobs) -> Job:
    return jobs.submit(request)


@router.post("/track", status_code=202, openapi_extra=FILE_BODY, max_body_size=MAX_VIDEO_BYTES)
def track_video(
    request: Annotated[UploadRequest, Query()], video: Upload, jobs: CurrentJobs
) -> Job:
    """Track the video in the body, with no dataset. The job expires `keep_s` after its end."""
    return jobs.submit_upload(request, video)


@router.get("")
def list_jobs(
    jobs: CurrentJobs,
    response: Response,
    limit: Annotated[int, Query(ge=1, le=MAX_LISTED)] = MAX_LISTED,
    before: str | None = None,
) -> list[Job]:
    """Newest first. The next page is `before` the last job's id, as `Link` says."""
    found = jobs.newest(limit + 1, before)
    if len(found) > limit:
        last = found[limit - 1].id
        response.headers["Link"] = f'<?limit={limit}&before={last}>; rel="next"'
    return found[:limit]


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


@router.get("/{job_id}/{name}", response_class=FileResponse, responses=FILE_ANSWER)
def download_results(job_id: str, name: str, jobs: CurrentJobs) -> FileResponse:
    """results.csv, .jsonl, .json or .fwm; summary.csv, events.csv or report.html."""
    if name not in _MEDIA_TYPES:
        raise NotFoundError(f"a job's files are {', '.join(_MEDIA_TYPES)}")
    return FileResponse(jobs.result(job_id, name), media_type=_MEDIA_TYPES[name], filename=name)
