"""A real Dask cluster on loopback, as separate processes."""

import json
import os
import subprocess
import sys
import time

_LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]


def wait_until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


class Cluster:
    def __init__(self, folder, **environment):
        self.folder, self.workers = folder, []
        folder.mkdir(exist_ok=True)
        file = folder / "scheduler.json"
        self.scheduler = self._start(
            "scheduler", "--port", "0", "--scheduler-file", file, **environment
        )
        wait_until(lambda: file.exists() and file.read_text().strip().endswith("}"))
        self.address = json.loads(file.read_text())["address"]

    def add_worker(self, *, threads=1):
        options = ["--nthreads", threads, "--no-nanny", "--local-directory", self.folder]
        self.workers.append(self._start("worker", self.address, *options))
        return self.workers[-1]

    def wait_for_workers(self, count):
        with self.client() as client:
            client.wait_for_workers(count, timeout=120)

    def tasks_waiting(self):
        with self.client() as client:
            return client.run_on_scheduler(lambda dask_scheduler: len(dask_scheduler.tasks))

    def client(self):
        from distributed import Client

        return Client(self.address, set_as_default=False)

    def close(self):
        for process in [*self.workers, self.scheduler]:
            process.kill()
            process.wait()

    def _start(self, role, *options, **environment):
        command = [sys.executable, "-m", f"distributed.cli.dask_{role}", *map(str, options)]
        with (self.folder / "log").open("a") as log:
            return subprocess.Popen(
                [*command, *_LOOPBACK],
                cwd=self.folder,
                stdout=log,
                stderr=log,
                env={**os.environ, **environment},
            )
