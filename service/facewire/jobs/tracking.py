"""The `track` job: a study of one video."""

from tempfile import TemporaryFile

from facewire.jobs.client import UPLOADED_VIDEO
from facewire.jobs.requests import Report, TrackRequest, UploadRequest
from facewire.jobs.tasks import Task
from facewire.study.details import Setup, StudySettings, VideoEntry, sha256_of
from facewire.study.tables import STUDY_FILES


def track(task: Task, request: TrackRequest | UploadRequest) -> Report:
    from facewire.study.recording import Recording  # an idle worker need not hold Matplotlib

    if isinstance(request, UploadRequest):
        video, name = task.inputs / UPLOADED_VIDEO, request.name
    else:
        video, name = task.dataset.video, request.dataset
    folder = task.jobs.folder
    model = folder.models.load(request.model)
    settings = StudySettings.model_validate(request, from_attributes=True)
    setup = Setup.of(folder.models.export(request.model), settings)
    with folder.disk.scratch() as scratch:
        with TemporaryFile(dir=scratch) as spool:
            recording = Recording(video, model, setup, spool, task.progress)
            recording.track()
            table, lines = scratch / "results.csv", scratch / "results.jsonl"
            details = recording.write(table, sha256_of(video), [lines])
        if not recording.fault:
            (scratch / "results.json").write_bytes(details.to_json())
            for file, kind in STUDY_FILES.items():
                text = kind.make([VideoEntry(name=name, details=details)])
                (scratch / file).write_bytes(text.encode())
        with task.storing():
            task.keep(list(scratch.iterdir()))
    if recording.fault:  # a video that is cut short fails the job, but keeps its results so far
        raise recording.fault
    counts = details.video.model_dump(include={"frames", "frames_with_face"})
    return counts | {"people": len(details.people), "doubts": details.doubts}
