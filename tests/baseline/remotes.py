"""Looking at the snapshots on a remote, and planting some."""

import gzip
import json
import subprocess

from tests.support.project import Project, clean_environment

PREFIX = "refs/covbot/snapshots/"


def stored(origin, prefix=PREFIX):
    return {ref.removeprefix(prefix) for ref in origin.git("for-each-ref", "--format=%(refname)", prefix).split()}


def document(origin, commit):
    command = ["git", "cat-file", "blob", f"{PREFIX}{commit}:snapshot.json.gz"]
    return json.loads(gzip.decompress(subprocess.check_output(command, cwd=origin.root, env=clean_environment())))


def plant(origin, ref, data, message="Planted", name="snapshot.json.gz"):
    blob = origin.write({"planted": data}).git("hash-object", "-w", "planted")
    tree = origin.git("mktree", stdin=f"100644 blob {blob}\t{name}\n")
    origin.git("update-ref", ref, origin.git("commit-tree", tree, stdin=message))


def bare_remote(project, name="origin"):
    origin = Project(project.root.parent / f"{name}.git")
    project.git("clone", "--quiet", "--bare", str(project.root), str(origin.root))
    origin.git("symbolic-ref", "HEAD", "refs/heads/main")
    project.git("remote", "add", name, origin.root.as_uri())
    return origin
