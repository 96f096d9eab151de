"""Requests made up from our OpenAPI, well formed and not, get the answers that it describes."""

import subprocess
import sys

from harness.labelling import noise_labels, start_job, zipped
from harness.serving import serving

CHECKS = "not_a_server_error,status_code_conformance,response_schema_conformance"
# Made-up names find nothing, so one run names things that exist.
EXISTING = """[parameters]
"path.name" = "ann"
"path.frame_id" = 0
"path.job_id" = "{job_id}"
"body.dataset" = "ann"
"""


def test_no_request_breaks_the_server(tmp_path, clip):
    def fuzz(config, *flags):
        (tmp_path / "schemathesis.toml").write_text(config)
        options = f"run {server.url}/openapi.json -n 10 --seed 0 --phases fuzzing -c {CHECKS}"
        command = [sys.executable, "-m", "schemathesis.cli", *options.split(), *flags]
        command += ["-H", f"Authorization: Bearer {server.token}"]
        run = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
        assert run.returncode == 0 and "generated" in run.stdout, run.stdout + run.stderr

    with serving(tmp_path / "data", job_worker=False) as server:
        with server.client() as http:
            http.put("/v1/datasets/ann", content=zipped(noise_labels()))
            http.put("/v1/datasets/ann/video", content=clip.read_bytes())
            job_id = start_job(http, kind="track", dataset="ann").rpartition("/")[2]
        fuzz(EXISTING.format(job_id=job_id), "--exclude-method", "DELETE")
        fuzz("")
