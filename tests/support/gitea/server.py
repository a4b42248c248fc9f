"""One Gitea for a whole run of pytest. Run as a program, this file keeps the server for as long as that run lasts."""

import os
import shutil
import subprocess
import sys
import time
from pathlib import Path

PORT = 3000  # nothing else listens in the namespace
URL = f"http://127.0.0.1:{PORT}"
ADMIN, PASSWORD = "owner", "a-password-for-tests"
_TOOLS = Path(__file__).parents[3] / ".ci/tools/bin"
GITEA = shutil.which("gitea", path=os.pathsep.join((str(_TOOLS), os.environ.get("PATH", ""))))
# Gitea refuses to run as root, which is what everyone is in the first namespace.
_NOT_AS_ROOT = "unshare", "--map-user=65534", "--map-group=65534"
_SETTINGS = {
    "server": {"HTTP_ADDR": "127.0.0.1", "HTTP_PORT": PORT, "ROOT_URL": URL, "DISABLE_SSH": True},
    "database": {"DB_TYPE": "sqlite3", "SQLITE_JOURNAL_MODE": "WAL", "SQLITE_TIMEOUT": 30_000},
    "security": {"INSTALL_LOCK": True, "PASSWORD_HASH_ALGO": "pbkdf2$1$16"},
    "api": {"MAX_RESPONSE_ITEMS": 2},  # so that a few reviews already take several pages
    "oauth2": {"ENABLED": False},  # its key takes seconds to make
    "queue": {"TYPE": "channel"},
    "indexer": {"ISSUE_INDEXER_TYPE": "db"},
    "cron.update_checker": {"ENABLED": False},
    "log": {"LEVEL": "Warn"},
}


def missing():
    """The reason to skip, or an empty string."""
    from tests.action.namespace import confined, missing_namespace

    if not GITEA:
        return "Gitea is not installed; .ci/install gets it from conda-forge"
    if reason := missing_namespace():
        return reason
    nested = subprocess.run(confined(*_NOT_AS_ROOT, "true"), capture_output=True)
    return "" if shutil.which("nsenter") and not nested.returncode else "Gitea's rig needs util-linux 2.38 or newer"


def start_once(folder, pytest_pid):
    """Returns the id of a process in the server's namespace. Whichever of xdist's workers comes first starts it."""
    import fcntl

    from tests.action.namespace import confined

    folder.mkdir(exist_ok=True)
    ready, log = folder / "ready", folder / "log"
    with (folder / "lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not log.exists():
            command = ["setsid", "--fork", *confined(sys.executable, "-P", __file__, folder, str(pytest_pid))]
            with log.open("w") as errors:
                # The pipe closes once the server answers, or has failed to start.
                keeper = subprocess.run(command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=errors)
            ready.write_bytes(keeper.stdout)
        assert ready.read_text(), f"Gitea did not start:\n{log.read_text()}"
        return int(ready.read_text())


def _keep(folder, pytest_pid):
    lines = ["RUN_USER = nobody", f"WORK_PATH = {folder}"]
    for section, values in _SETTINGS.items():
        lines += [f"[{section}]", *(f"{key} = {value}" for key, value in values.items())]
    (folder / "app.ini").write_text("\n".join(lines))
    gitea = [*_NOT_AS_ROOT, GITEA, "--config", folder / "app.ini"]
    how = {"env": {"PATH": os.environ["PATH"], "HOME": str(folder), "USER": "nobody"}, "stdout": sys.stderr}
    with subprocess.Popen([*gitea, "web"], **how) as server:
        try:
            _wait_until_listening(server)
            account = ["--username", ADMIN, "--password", PASSWORD, "--email", "owner@example.com", "--admin"]
            subprocess.run([*gitea, "admin", "user", "create", *account], check=True, **how)
            print(os.getpid(), flush=True)
            os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
            while Path(f"/proc/{pytest_pid}").exists() and server.poll() is None:
                time.sleep(0.2)
        finally:
            server.kill()


def _wait_until_listening(server):
    import socket

    for _ in range(3000):
        with socket.socket() as probe:
            if not probe.connect_ex(("127.0.0.1", PORT)):
                return
        if server.poll() is not None:
            break
        time.sleep(0.1)
    sys.exit("Gitea is not listening.")


if __name__ == "__main__":
    _keep(Path(sys.argv[1]), int(sys.argv[2]))
