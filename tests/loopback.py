"""The fixture `loopback`: a real Dask cluster of worker processes, on this machine alone."""

import logging
import os
import time

import pytest

LOOPBACK = {
    "host": "127.0.0.1",
    "dashboard_address": "127.0.0.1:0",
    "scheduler_kwargs": {"dashboard": False},
    "silence_logs": logging.CRITICAL,
}


class Loopback:
    def __init__(self, client):
        self.client, self.address = client, client.scheduler.address

    def resize(self, workers):
        self.client.cluster.scale(workers)
        deadline = time.monotonic() + 60
        while len(self.client.nthreads()) != workers:
            assert time.monotonic() < deadline
            time.sleep(0.05)

    def doom_a_worker(self, marker):
        """Make one worker die as it finishes its second task, and leave `marker` behind."""
        from distributed import WorkerPlugin

        class Doom(WorkerPlugin):
            name, finished = "doom", 0

            def transition(self, key, start, finish, **details):
                self.finished += key.startswith("ftpl_task") and start == "executing"
                if self.finished == 2:
                    try:
                        marker.touch(exist_ok=False)
                    except FileExistsError:
                        return
                    os._exit(1)

        self.client.register_plugin(Doom())


@pytest.fixture(scope="module")
def loopback():
    distributed = pytest.importorskip("distributed")
    with (
        distributed.LocalCluster(
            n_workers=2, threads_per_worker=1, processes=True, **LOOPBACK
        ) as cluster,
        distributed.Client(cluster, set_as_default=False) as client,
    ):
        yield Loopback(client)
