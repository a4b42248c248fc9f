"""Making clones of every shape."""

import io

from covbot.git.repository import Repository
from covbot.host import Host
from covbot.platforms.detect import adapt
from tests.support.project import Project, clean_environment


def clone(project, *options, branch="main"):
    project.append(".git/config", "[uploadpack]\nallowFilter = true\nallowAnySHA1InWant = true\n")
    project.git("clone", "--quiet", f"--branch={branch}", *options, project.root.as_uri(), "../clone")
    return Project(project.root.parent / "clone")


def grow(project, branch, count):
    """Adds empty commits, all in one process."""
    commit = (
        f"commit refs/heads/{branch}\ncommitter Test <test@example.com> 1700000000 +0000\ndata <<END\n{branch}\nEND\n"
    )
    project.git("fast-import", "--quiet", stdin=f"{commit}from refs/heads/{branch}^0\n" + commit * (count - 1))
    return project


def opened(project, folder="", **env):
    host = Host(project.root / folder, clean_environment(**env), io.BytesIO(), io.StringIO(), io.StringIO())
    return Repository.open(adapt(host))
