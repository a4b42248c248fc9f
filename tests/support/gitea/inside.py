"""Calls functions in another network namespace, through one Python process that has entered it."""

import os
import pickle
import subprocess
import sys
import traceback
from pathlib import Path


class Inside:
    """`inside(function, ...)` returns what the function does. It, its arguments and its result must pickle."""

    def __init__(self, pid):
        enter = ["nsenter", f"--target={pid}", "--user", "--net", "--preserve-credentials"]
        env = {name: value for name, value in os.environ.items() if not name.lower().endswith("_proxy")}
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        root = Path(__file__).parents[3]
        self._process = subprocess.Popen([*enter, sys.executable, "-m", __name__], cwd=root, env=env, **pipes)

    def __call__(self, function, /, *arguments, **keywords):
        pickle.dump((function, arguments, keywords), self._process.stdin)
        self._process.stdin.flush()
        result, problem = pickle.load(self._process.stdout)
        assert not problem, problem
        return result

    def close(self):
        self._process.communicate()


def _serve():
    # A child process must neither read the calls nor write among the answers.
    calls, answers = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    while calls.peek():
        function, arguments, keywords = pickle.load(calls)
        try:
            answer = function(*arguments, **keywords), None
        except Exception:
            answer = None, traceback.format_exc()
        pickle.dump(answer, answers)
        answers.flush()


if __name__ == "__main__":
    _serve()
