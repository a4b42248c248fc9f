import contextlib
import os

import pytest

from tests.support.gitea import server
from tests.support.gitea.inside import Inside
from tests.support.gitea.site import Repository


@pytest.fixture(scope="session")
def inside(tmp_path_factory):
    if reason := server.missing():
        pytest.skip(reason)
    folder, pytest_pid = tmp_path_factory.getbasetemp(), os.getpid()
    if "PYTEST_XDIST_WORKER" in os.environ:
        folder, pytest_pid = folder.parent, os.getppid()
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_CACHE_HOME", str(tmp_path_factory.mktemp("cache")))
        entered = Inside(server.start_once(folder / "gitea", pytest_pid))
    with contextlib.closing(entered):
        yield entered


@pytest.fixture
def gitea(inside, tmp_path):
    return Repository(inside, tmp_path)
