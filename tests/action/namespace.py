"""A network namespace with loopback alone. At every start act reaches for a public address, and no flag stops it."""

import json
import os
import shutil
import subprocess

# `ip` lies in sbin, which most users' PATH lacks.
_IP = shutil.which("ip", path=os.pathsep.join((os.environ.get("PATH", ""), "/usr/sbin", "/sbin")))


def confined(*command):
    return ["unshare", "--map-root-user", "--net", "sh", "-c", '"$0" link set lo up && exec "$@"', _IP, *command]


def missing_namespace():
    """The reason to skip, or an empty string."""
    if not (_IP and shutil.which("unshare")):
        return "a network namespace needs Linux, `unshare` and `ip`"
    trial = subprocess.run(confined("true"), capture_output=True, text=True)
    return f"this user cannot make a network namespace: {trial.stderr.strip()}" if trial.returncode else ""


def is_confined():
    links = subprocess.run([_IP, "-json", "link", "show", "up"], capture_output=True, check=True).stdout
    return [link["ifname"] for link in json.loads(links) if link] == ["lo"]
