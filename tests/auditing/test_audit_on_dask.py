from contextlib import closing

from dask_cluster import Cluster
from sample_solvers import ridge

import verifiedml as vml


def test_a_worker_lost_midway_changes_no_result(tmp_path):
    with closing(Cluster(tmp_path / "cluster")) as cluster:
        doomed = cluster.add_worker().pid
        cluster.add_worker()
        cluster.wait_for_workers(2)

        def fit(X, y, lam):
            import os

            if os.getppid() == doomed and X.shape[1] != 3:
                os.kill(doomed, 9)
            return ridge(X, y, 2 * lam)

        options = {"loss": "ridge", "families": ["teaching-set", "wide", "few-rows", "balanced"]}
        remote = vml.audit(fit, scheduler=cluster.address, **options)
        assert cluster.workers[0].poll() == -9
    local = vml.audit(fit, isolate=False, **options)
    assert remote.complete
    assert [(r.id, r.instances, r.diagnosis, r.witness) for r in remote.results] == [
        (r.id, 3, "behaves as if λ were 2.00 times larger", r.witness) for r in local.results
    ]
