"""/v1/studies."""

from pydantic import TypeAdapter, ValidationError

from facewire.api.depends import FILE_BODY, Upload, data_router
from facewire.errors import InputError, first_cause
from facewire.study.details import VideoEntry
from facewire.study.tables import STUDY_FILES

MAX_STUDY_BYTES = 256 * 2**20

router = data_router("studies")

_ENTRIES = TypeAdapter(list[VideoEntry])


@router.post("", openapi_extra=FILE_BODY, max_body_size=MAX_STUDY_BYTES)
def make_study_files(body: Upload) -> dict[str, str]:
    """From a JSON list of videos' details, the text of each file of the study. Nothing is kept."""
    try:
        entries = _ENTRIES.validate_json(body.read_bytes())
    except ValidationError as error:
        raise InputError(first_cause(error.errors())) from None
    return {name: kind.make(entries) for name, kind in STUDY_FILES.items()}
