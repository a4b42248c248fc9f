import contextlib

import pytest

from tests.support.gitlab import GitLab


@pytest.fixture
def gitlab():
    with contextlib.closing(GitLab()) as stand_in:
        yield stand_in
