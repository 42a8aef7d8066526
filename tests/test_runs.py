"""Stored jobs, interruptions, shared folders, users' methods and clusters, with real processes and signals."""

import os
import resource
import shutil
import signal
import socket
import subprocess
import sys
import time
from contextlib import contextmanager

import pytest

from tests.conftest import ROOT
from tests.test_cli import QUICK, rows

# It logs each call, and waits while a file called `hold` exists once four calls have been made.
METHOD = """
import os, pathlib, time
import dmiml

def rank(training, n_features, sign=1):
    folder = pathlib.Path({folder!r})
    with open(folder / "calls", "a") as calls:
        print(os.getpid(), training.n_rows, file=calls)
    while (folder / "hold").exists() and len((folder / "calls").read_text().splitlines()) > 4:
        time.sleep(0.01)
    return dmiml.by_score(training, n_features, sign * training.information.relevance)
"""
STUDY = ("evaluate", *QUICK, "--method", "mine.py:rank")
FILES = ("curves.csv", "summary.csv", "rankings.csv", "folds.npz")


@pytest.fixture(autouse=True)
def method_and_empty_store(tmp_path, monkeypatch):
    (tmp_path / "mine.py").write_text(METHOD.format(folder=str(tmp_path)))
    monkeypatch.setenv("DMIML_DATA", str(tmp_path / "data"))
    monkeypatch.chdir(tmp_path)


def calls():
    with open("calls", "a+") as file:
        file.seek(0)
        return file.read().splitlines()


def files(folder):
    return [(folder / name).read_bytes() for name in FILES]


def wait_for(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


@contextmanager
def started(*arguments, module="dmiml", **options):
    options = {"stderr": subprocess.PIPE} | options
    process = subprocess.Popen([sys.executable, "-m", module, *map(str, arguments)], text=True, **options)
    try:
        yield process
    finally:
        process.kill()
        process.wait()


def hear_ctrl_c():
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # a test runner in the background hands down "ignore"


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
def test_a_stopped_run_resumes_to_the_same_results(dmiml, tmp_path, stop):
    (tmp_path / "hold").touch()
    with started(*STUDY, "--jobs", 1, "--out", "run", preexec_fn=hear_ctrl_c) as process:
        wait_for(lambda: len(calls()) == 5)
        process.send_signal(stop)
        assert process.wait(30) == (130 if stop == signal.SIGINT else -9)  # though a job is still being held
        assert "Traceback" not in process.stderr.read()
    (tmp_path / "hold").unlink()
    assert not (tmp_path / "run" / "curves.csv").exists()
    states = [job["state"] for job in rows(dmiml(*STUDY, "--dry-run", "--format", "csv").stdout)]
    assert states == ["done"] * 12 + ["to do"] * 6

    dmiml(*STUDY, "--out", "run")
    assert len(calls()) == 7
    dmiml(*STUDY, "--out", "unbroken", "--recompute")
    assert files(tmp_path / "run") == files(tmp_path / "unbroken")


@pytest.mark.skipif(sys.platform != "linux", reason="workers are forked only on Linux")
@pytest.mark.parametrize("case", ["ctrl-c", "kill the command", "kill a worker"])
def test_no_worker_outlives_a_stopped_run(dmiml, tmp_path, case):
    (tmp_path / "hold").touch()
    with started(*STUDY, "--jobs", 2, "--out", "run", preexec_fn=hear_ctrl_c, start_new_session=True) as process:
        wait_for(lambda: len(calls()) >= 5)
        worker = int(calls()[-1].split()[0])
        assert worker != process.pid
        if case == "ctrl-c":
            os.killpg(process.pid, signal.SIGINT)
        else:
            os.kill(worker if case == "kill a worker" else process.pid, signal.SIGKILL)
        errors = process.communicate(timeout=30)[1]  # it returns once no process holds the pipe
    assert process.returncode == {"ctrl-c": 130, "kill the command": -9, "kill a worker": 1}[case]
    assert "Traceback" not in errors and ("died" in errors) == (case == "kill a worker")
    (tmp_path / "hold").unlink()
    assert "already done" in dmiml(*STUDY, "--out", "run").stderr
    dmiml(*STUDY, "--out", "unbroken", "--recompute", "--jobs", 1)
    assert files(tmp_path / "run") == files(tmp_path / "unbroken")


@pytest.mark.parametrize("room", [100, 3000], ids=["for no job", "for jobs but no run folder"])
def test_a_full_disk_loses_nothing(dmiml, tmp_path, room):
    dmiml("evaluate", *QUICK, "--method", "ami", "--out", "run")
    before = files(tmp_path / "run")
    more = (*STUDY, "--method", "ami")
    done = dmiml(
        *more, "--out", "run", status=1, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))
    )
    assert "cannot write" in done.stderr
    assert files(tmp_path / "run") == before
    assert [path.name for path in (tmp_path / "run").glob(".*")] == [".lock"]
    dmiml(*more, "--out", "run")
    dmiml(*more, "--out", "unbroken", "--recompute")
    assert files(tmp_path / "run") == files(tmp_path / "unbroken")


def test_only_what_changed_is_computed(dmiml, tmp_path):
    dmiml(*STUDY, "--out", "run")
    assert {line.split()[1] for line in calls()} == {"666", "667"}  # it never sees the test rows
    assert "18 of 30 jobs" in dmiml(*STUDY, "--method", "ami", "--out", "run").stderr
    dmiml(*STUDY, "-k", 5)
    assert len(calls()) == 6
    for done, change in enumerate([("--bins", 4), ("--seed", 1), ("--method", "mine.py:rank:sign=-1")], 2):
        dmiml(*STUDY, *change)
        assert len(calls()) == 6 * done

    before = files(tmp_path / "run")
    (tmp_path / "mine.py").write_text((tmp_path / "mine.py").read_text().replace("sign *", "-sign *"))
    assert "has changed" in dmiml(*STUDY, "--method", "ami", "--out", "run").stderr
    assert files(tmp_path / "run") != before


def test_editing_a_module_that_the_method_uses_counts_too(dmiml, tmp_path):
    (tmp_path / "top.py").write_text("from orders import order\ndef rank(training, n):\n    return order(n)\n")
    firsts = []
    for body in ("range(n)", "range(10, 10 + n)"):
        (tmp_path / "orders.py").write_text(f"def order(n):\n    return {body}\n")
        dmiml("evaluate", *QUICK, "--method", "top.py:rank", "--out", "run")
        firsts.append(rows((tmp_path / "run" / "rankings.csv").read_text())[0]["index"])
    assert firsts == ["0", "10"]


def test_another_study_is_never_silently_replaced(dmiml, tmp_path):
    (tmp_path / "t.csv").write_text("a,y\n" + "0,0\n1,1\n" * 9)
    study = ("evaluate", "--dataset", "t.csv", "--labels", "y", "--out", "run", "--method", "ami")
    dmiml(*study, "--method", "scls")
    before = files(tmp_path / "run")
    assert "results for scls" in dmiml(*study, status=1).stderr
    assert "seed = 0" in dmiml(*study, "--method", "scls", "--seed", 1, status=1).stderr
    (tmp_path / "t.csv").write_text("a,y\n" + "0,0\n1,1\n0,1\n" * 6)
    assert "other data" in dmiml(*study, "--method", "scls", status=1).stderr
    assert files(tmp_path / "run") == before
    assert "already done" not in dmiml(*study, "--overwrite").stderr
    assert files(tmp_path / "run") != before


def test_two_processes_share_a_store_and_a_folder(dmiml, tmp_path):
    with started(*STUDY, "--out", "run") as first, started(*STUDY, "--out", "run") as second:
        assert (first.wait(300), second.wait(300)) == (0, 0)
    dmiml(*STUDY, "--out", "alone", "--recompute")
    assert files(tmp_path / "run") == files(tmp_path / "alone")


def test_damaged_jobs_are_computed_again(dmiml, tmp_path):
    dmiml(*STUDY, "--out", "first")
    for number, path in enumerate((tmp_path / "data" / "jobs").glob("*/*")):
        content = path.read_bytes()
        path.write_bytes([b"", content[:-9], content[:-1] + bytes([content[-1] ^ 1])][number % 3])
    assert "already done" not in dmiml(*STUDY, "--out", "second").stderr
    assert files(tmp_path / "first") == files(tmp_path / "second")


def test_a_damaged_kernel_cache_is_rebuilt(dmiml, tmp_path):
    command, env = ("discretize", "--dataset", "synthetic", "--out", "b.csv"), {"NUMBA_CACHE_DIR": tmp_path / "kernels"}
    assert "Compiling" in dmiml(*command, env=env).stderr
    for path in (tmp_path / "kernels").rglob("*.nb?"):
        path.write_bytes(path.read_bytes()[:40])
    assert "Compiling" in dmiml(*command, env=env).stderr
    assert "Compiling" not in dmiml(*command, env=env).stderr


def test_with_no_writable_cache_or_install_a_run_still_resumes(dmiml, tmp_path):
    """Files stand where folders would have to be made, which stops root too."""
    shutil.copytree(ROOT / "dmiml", tmp_path / "dmiml", ignore=shutil.ignore_patterns("__pycache__"))
    for folder in {path.parent for path in (tmp_path / "dmiml").rglob("*.py")}:
        (folder / "__pycache__").touch()
    blocked = dict.fromkeys(("DMIML_DATA", "HOME", "XDG_CACHE_HOME", "NUMBA_CACHE_DIR"), tmp_path / "mine.py" / "no")
    assert "Compiling" in dmiml(*STUDY, "--out", "run", env=blocked).stderr
    assert "18 of 18 jobs" in dmiml(*STUDY, "--out", "run", env=blocked).stderr


@pytest.mark.parametrize(
    ("body", "message"),
    [("1 / 0", "ZeroDivisionError: division by zero (bad.py, line 2)"), ("[0] * n", "different column numbers")],
)
def test_a_failed_job_fails_the_command_and_the_rest_is_kept(dmiml, tmp_path, body, message):
    (tmp_path / "bad.py").write_text(f"def rank(training, n):\n    return {body}\n")
    failing = ("evaluate", *QUICK, "--method", "bad.py:rank", "--method", "ami", "--out", "run")
    assert message in dmiml(*failing, status=1).stderr
    assert "18 of 30 jobs were" in dmiml(*failing, status=1).stderr
    assert not (tmp_path / "run" / "curves.csv").exists()


def test_a_method_that_spoils_its_arrays_spoils_no_other(dmiml, tmp_path):
    (tmp_path / "bad.py").write_text(
        "def rank(t, n):\n    t.X[:], t.Y[:], t.nominal[:] = 0, 0, 1\n    return range(n)\n"
    )
    common = ("evaluate", *QUICK, "--format", "csv", "--recompute")
    beside = rows(dmiml(*common, "--method", "bad.py:rank", "--method", "ami").stdout)
    assert beside[11:] == rows(dmiml(*common, "--method", "ami").stdout)


@pytest.mark.parametrize("jobs", [1, 2])
def test_workers_run_linear_algebra_on_one_thread(dmiml, tmp_path, jobs):
    (tmp_path / "pools.py").write_text(
        "import threadpoolctl\n"
        "def rank(training, n):\n"
        "    pools = threadpoolctl.threadpool_info()\n"
        "    assert all(pool['num_threads'] == 1 for pool in pools if pool['user_api'] == 'blas'), pools\n"
        "    return range(n)\n"
    )
    dmiml("evaluate", *QUICK, "--method", "pools.py:rank", "--classifier", "br-svm", "--jobs", jobs)


def test_an_entry_point_is_a_method(dmiml, tmp_path):
    info = tmp_path / "mine-1.dist-info"
    info.mkdir()
    (info / "METADATA").write_text("Name: mine\nVersion: 1\n")
    (info / "entry_points.txt").write_text("[dmiml.methods]\nplugged = mine:rank\n")
    assert "plugged:sign=1" in dmiml("methods").stdout
    common = ("select", "--dataset", "synthetic", "--format", "csv", "--method")
    assert dmiml(*common, "plugged").stdout == dmiml(*common, "mine.py:rank").stdout.replace("mine.py:rank", "plugged")


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def test_a_cluster_gives_the_local_results_though_a_worker_is_killed(dmiml, tmp_path):
    address = f"tcp://127.0.0.1:{free_port()}"
    (tmp_path / "elsewhere").mkdir()  # the workers have neither the method's file nor the client's cache
    apart = {"cwd": "elsewhere", "env": os.environ | {"DMIML_DATA": "nothing"}, "stderr": subprocess.DEVNULL}
    loopback = ("--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0")
    worker = (address, *loopback, "--nthreads", 1, "--no-nanny")
    (tmp_path / "hold").touch()
    with (
        started(*loopback, "--port", address.split(":")[2], module="distributed.cli.dask_scheduler", **apart),
        started(*worker, module="distributed.cli.dask_worker", **apart) as first,
        started(*worker, module="distributed.cli.dask_worker", **apart) as second,
    ):
        import distributed

        with distributed.Client(address, timeout=120) as client:
            client.wait_for_workers(2, 120)
        with started(*STUDY, "--method", "dmiml-m", "--scheduler", address, "--out", "cluster") as process:
            wait_for(lambda: len(calls()) >= 5)
            os.kill(int(calls()[4].split()[0]), signal.SIGKILL)
            (tmp_path / "hold").unlink()
            assert process.wait(300) == 0, process.stderr.read()
        assert {int(line.split()[0]) for line in calls()} == {first.pid, second.pid}
    assert not (tmp_path / "elsewhere" / "nothing").exists()
    dmiml(*STUDY, "--method", "dmiml-m", "--out", "local", "--recompute")
    assert files(tmp_path / "cluster") == files(tmp_path / "local")


def test_an_unreachable_scheduler_is_named(dmiml):
    with socket.socket() as ours:  # bound but not listening, so nobody else can be there
        ours.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{ours.getsockname()[1]}"
        assert f"no Dask scheduler answers at {address}" in dmiml(*STUDY, "--scheduler", address, status=1).stderr
