"""Runs coverage.py's real command line without paying for Python's start-up each time.

One process imports coverage.py and then forks for each command. Where there is no fork, each command is a new process.
"""

import atexit
import functools
import json
import os
import subprocess
import sys
import threading

_ONE_AT_A_TIME = threading.Lock()


def run_coverage(arguments, cwd, env):
    """The same as `python -m coverage ARGUMENTS`, which must succeed."""
    if not hasattr(os, "fork"):
        subprocess.run([sys.executable, "-m", "coverage", *arguments], cwd=cwd, env=env, check=True)
        return
    with _ONE_AT_A_TIME:
        server = _server()
        print(json.dumps([arguments, str(cwd), env]), file=server.stdin, flush=True)
        status, output = json.loads(server.stdout.readline())
    assert status == 0, output


@functools.cache
def _server():
    env = {name: value for name, value in os.environ.items() if not name.startswith("COVERAGE_")}
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    server = subprocess.Popen([sys.executable, "-P", __file__], env=env, text=True, **pipes)
    atexit.register(server.communicate)
    return server


def _serve():
    import gc

    import coverage.cmdline  # noqa: F401

    gc.disable()
    for request in sys.stdin:
        reader, writer = os.pipe()
        child = os.fork()
        if not child:
            os.dup2(writer, 1)
            os.dup2(writer, 2)
            _run(*json.loads(request))
        os.close(writer)
        with os.fdopen(reader, errors="replace") as stream:
            output = stream.read()
        print(json.dumps([os.waitpid(child, 0)[1], output]), flush=True)


def _run(arguments, cwd, env):
    import traceback

    from coverage.cmdline import main

    status = 1
    try:
        os.chdir(cwd)
        os.environ.clear()
        os.environ.update(env)
        sys.dont_write_bytecode = True
        sys.path[:0] = [os.path.realpath(folder) for folder in (".", *env["PYTHONPATH"].split(os.pathsep))]
        status = main(arguments) or 0
    except BaseException:
        traceback.print_exc()
    finally:
        sys.stdout.flush()
        os._exit(status)


if __name__ == "__main__":
    _serve()
