import itertools
import os
import signal
import socket
import subprocess
import sys
import threading
import time
from contextlib import closing

import cloudpickle
import psutil
import pytest
from dask_cluster import Cluster, wait_until

from verifiedml import InvalidInput
from verifiedml.workers import ClusterError, Lost, run_tasks

dask = pytest.importorskip("dask")
cloudpickle.register_pickle_by_value(sys.modules[__name__])


@pytest.fixture(scope="module")
def shared_cluster(tmp_path_factory):
    with closing(Cluster(tmp_path_factory.mktemp("cluster"))) as cluster:
        cluster.add_worker(threads=2)
        cluster.wait_for_workers(1)
        yield cluster


@pytest.fixture
def cluster(tmp_path):
    with closing(Cluster(tmp_path / "cluster")) as cluster:
        yield cluster


@pytest.fixture(params=["inline", "threads", "processes", "dask", "dask threads"])
def where(request):
    threads = "threads" in request.param
    if "dask" in request.param:
        return {"scheduler": request.getfixturevalue("shared_cluster").address, "threads": threads}
    return {"jobs": 1 if request.param == "inline" else 2, "threads": threads}


in_processes = pytest.mark.parametrize("where", ["processes", "dask"], indirect=True)


def has_ended(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def test_every_task_gets_its_own_result(where):
    def square(n):
        print("a task may print")
        return n * n

    assert sorted(run_tasks(square, range(9), **where)) == [(n, n * n) for n in range(9)]
    assert list(run_tasks(square, [], **where)) == []


def test_tasks_are_taken_lazily(where):
    endless = itertools.count()
    with closing(run_tasks(abs, endless, **where)) as results:
        assert len(list(itertools.islice(results, 5))) == 5
    assert next(endless) <= 5 + 2 * 3


def test_an_exception_reaches_the_caller(where):
    with pytest.raises(ZeroDivisionError):
        list(run_tasks(lambda n: 1 / n, [1, 0], **where))


def test_an_exception_that_does_not_pickle_keeps_its_text():
    def fail(_):
        raise ValueError("the cause", threading.Lock())

    with pytest.raises(RuntimeError, match="the cause"):
        list(run_tasks(fail, [0], jobs=2))


@pytest.mark.parametrize("where", ["threads", "processes", "dask"], indirect=True)
def test_a_slow_task_holds_up_no_other(where, tmp_path):
    def work(n):
        while n == 0 and not (tmp_path / "go").exists():
            time.sleep(0.01)

    results = run_tasks(work, range(6), **where)
    assert sorted(task for task, _ in itertools.islice(results, 5)) == [1, 2, 3, 4, 5]
    (tmp_path / "go").touch()
    assert list(results) == [(0, None)]


@in_processes
def test_only_a_task_that_keeps_killing_is_lost(where, tmp_path):
    def work(n):
        first = not (tmp_path / str(n)).exists()
        (tmp_path / str(n)).touch()
        if n == 1 or (n == 2 and first):
            os.kill(os.getpid(), signal.SIGKILL)
        return n

    results = dict(run_tasks(work, range(5), **where))
    assert results.pop(1) == Lost("its process was ended by signal 9 (Killed), 3 times in a row")
    assert results == {0: 0, 2: 2, 3: 3, 4: 4}


def sleeper(folder):
    def sleep(n):
        if n:
            (folder / f"{os.getpid()}.pid").touch()
            time.sleep(600)

    return sleep


def sleeping(folder):
    wait_until(lambda: list(folder.glob("*.pid")))
    return int(next(folder.glob("*.pid")).stem)


@in_processes
def test_closing_stops_running_tasks(where, tmp_path):
    with closing(run_tasks(sleeper(tmp_path), [0, 1], **where)) as results:
        next(results)
        pid = sleeping(tmp_path)
    wait_until(lambda: has_ended(pid))


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGKILL])
def test_workers_end_with_their_parent(ending, tmp_path):
    (tmp_path / "function").write_bytes(cloudpickle.dumps(sleeper(tmp_path)))
    code = """if True:
        import pathlib, pickle, signal
        from verifiedml.workers import run_tasks
        signal.signal(signal.SIGINT, signal.default_int_handler)
        list(run_tasks(pickle.loads(pathlib.Path("function").read_bytes()), [1], jobs=2))"""
    parent = subprocess.Popen([sys.executable, "-c", code], cwd=tmp_path, stderr=subprocess.DEVNULL)
    pid = sleeping(tmp_path)
    parent.send_signal(ending)
    assert parent.wait(60) == -ending
    wait_until(lambda: has_ended(pid))


def test_jobs_must_be_positive():
    with pytest.raises(InvalidInput, match="at least 1"):
        list(run_tasks(abs, [1], jobs=0))


def test_a_cluster_that_falls_apart(cluster, tmp_path):
    """One cluster serves several stages, since starting it is what takes time."""
    impatient = {"distributed.comm.timeouts.connect": "2s"}
    with dask.config.set(impatient), pytest.raises(ClusterError, match="no workers for 2 s"):
        list(run_tasks(abs, [1], scheduler=cluster.address))

    cluster.add_worker()
    cluster.wait_for_workers(1)
    for cause, code in [
        ("has verifiedml 0.0.0", "import verifiedml; verifiedml.__version__ = '0.0.0'"),
        ("cannot import verifiedml", "import sys; sys.modules['verifiedml'] = None"),
    ]:
        with cluster.client() as client:
            client.run(exec, code, {})
        with pytest.raises(ClusterError, match=cause):
            list(run_tasks(abs, [1], scheduler=cluster.address))

    cluster.workers[0].kill()
    cluster.add_worker()
    with closing(run_tasks(sleeper(tmp_path), [0, 1], scheduler=cluster.address)) as results:
        assert next(results) == (0, None)
        cluster.scheduler.kill()
        with pytest.raises(ClusterError, match="was lost"):
            next(results)


def test_a_task_that_kills_dask_workers_takes_no_neighbour_down(tmp_path):
    def work(n):
        time.sleep(0.1 if n else 0.02)
        return n or os._exit(1)

    impatient = {"DASK_DISTRIBUTED__SCHEDULER__ALLOWED_FAILURES": "0"}
    with closing(Cluster(tmp_path, **impatient)) as cluster:
        for _ in range(4):
            cluster.add_worker(threads=2)
        cluster.wait_for_workers(4)
        results = dict(run_tasks(work, range(8), scheduler=cluster.address, threads=True))
    assert results.pop(0) == Lost("its Dask worker died, 3 times in a row")
    assert results == {n: n for n in range(1, 8)}


def test_an_unreachable_scheduler():
    with socket.socket() as silent, dask.config.set({"distributed.comm.timeouts.connect": "0.3s"}):
        silent.bind(("127.0.0.1", 0))
        for address in [f"127.0.0.1:{silent.getsockname()[1]}", "nonsense://127.0.0.1", " "]:
            with pytest.raises(ClusterError, match=r"cannot reach|is empty"):
                list(run_tasks(abs, [1], scheduler=address))


def test_a_missing_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    monkeypatch.delitem(sys.modules, "verifiedml.workers.cluster", raising=False)
    with pytest.raises(ClusterError, match=r"verifiedml\[dask\]"):
        list(run_tasks(abs, [1], scheduler=""))
