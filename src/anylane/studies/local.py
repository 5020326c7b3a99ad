"""The default engine: single-threaded processes on this machine."""

from functools import cached_property
from pathlib import Path

from anylane.common.workers import Workers, job_count
from anylane.studies.jobs import Job, run_job


class LocalEngine:
    def __init__(self, jobs: int | None) -> None:
        self.slots, self._workers = job_count(jobs), Workers()

    @cached_property
    def has_gpu(self) -> bool:
        import torch

        return torch.cuda.is_available()

    def run(self, job: Job, folder: Path) -> None:
        run_job(self._workers, job, folder)

    def close(self) -> None:
        self._workers.close()
