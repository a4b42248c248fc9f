import re
import tomllib

import pytest
from packaging.requirements import Requirement
from packaging.tags import compatible_tags, cpython_tags, mac_platforms
from packaging.utils import parse_wheel_filename

from tests.action.supplies import ROOT

LOCK = (ROOT / "uv.lock").read_text(encoding="utf-8")
PACKAGES = tomllib.loads(LOCK)["package"]
REQUIREMENTS = (ROOT / "action" / "requirements.txt").read_text(encoding="utf-8")
RUNNERS = {
    "Linux": ["manylinux_2_28_x86_64", "manylinux2014_x86_64"],
    "Linux on Arm": ["manylinux_2_28_aarch64", "manylinux2014_aarch64"],
    "macOS": list(mac_platforms((14, 0), "arm64")),
    "Windows": ["win_amd64"],
}


def test_the_lock_names_the_public_index_alone():
    places = set(re.findall(r'(?:url|registry|path|directory|git) = "((?:\w+://)?[^/"]*)', LOCK))
    assert places == {"https://pypi.org", "https://files.pythonhosted.org"}
    assert "/" not in REQUIREMENTS


@pytest.mark.parametrize("minor", [11, 12, 13, 14, 15])
@pytest.mark.parametrize("runner", RUNNERS)
def test_each_dependency_has_a_hashed_wheel(runner, minor):
    """The Action builds nothing from source."""
    tags = {
        *cpython_tags((3, minor), [f"cp3{minor}"], RUNNERS[runner]),
        *compatible_tags((3, minor), platforms=RUNNERS[runner]),
    }
    usable = {
        package["name"]
        for package in PACKAGES
        for wheel in package.get("wheels", ())
        if wheel["hash"] in REQUIREMENTS and tags & parse_wheel_filename(wheel["url"].rpartition("/")[2])[3]
    }
    assert usable == {Requirement(line).name for line in re.findall(r"^(\w.*) \\$", REQUIREMENTS, re.MULTILINE)}
