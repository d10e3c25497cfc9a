"""Start commands and workers as forks of a process that has loaded the libraries, to save a second each."""

import multiprocessing
import os
import runpy
import sys
from functools import cache
from multiprocessing import forkserver
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

from avir_prep.runtime import workers

IS_POSSIBLE = sys.platform == "linux"


@cache
def context():
    found = multiprocessing.get_context("forkserver")
    found.set_forkserver_preload(["warm_up"])
    # The server is not given this process's sys.path.
    paths = [str(Path(__file__).parent), *filter(None, [os.environ.get("PYTHONPATH")])]
    with patch.dict(os.environ, PYTHONPATH=os.pathsep.join(paths), OPENBLAS_NUM_THREADS="1"):
        forkserver.ensure_running()
    return found


def run(program, arguments, cwd=None, input=""):
    """Give the exit status, and what was printed to each stream."""
    with TemporaryDirectory() as folder:
        streams = [Path(folder, name) for name in ("in", "out", "error")]
        streams[0].write_text(input, "utf-8")
        call = program, arguments, cwd or Path.cwd(), dict(os.environ), streams
        process = context().Process(target=_main, args=call)
        process.start()
        process.join()
        return process.exitcode, *(path.read_text("utf-8") for path in streams[1:])


def use_for_workers(monkeypatch):
    """This process has threads, so its jobs would otherwise start each worker afresh."""
    monkeypatch.setattr("loky.backend.get_context", lambda _: context())
    monkeypatch.setattr(workers, "prepare_worker", _prepare_worker)


def _prepare_worker(_):
    workers.prepare_worker(os.getppid())  # The server's, which ends with the tests.


def _main(program, arguments, cwd, environment, streams):
    os.chdir(cwd)
    os.environ.clear()
    os.environ.update(environment)
    for number, (name, path) in enumerate(zip(("stdin", "stdout", "stderr"), streams, strict=True)):
        setattr(sys, name, file := path.open("w" if number else "r", encoding="utf-8"))
        os.dup2(file.fileno(), number)
    sys.argv = [program, *arguments]
    runpy.run_module(program, run_name="__main__")
