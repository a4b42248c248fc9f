import pytest

from tests.platforms.github.scenes import pull, restock


@pytest.fixture
def job(github, project):
    """The default checkout of a pull request that covers 1 of its 3 lines."""
    return pull(github, restock(project))
