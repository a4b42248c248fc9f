import pytest

from covbot.errors import GitError
from covbot.git.search import attributes, files_mentioning
from tests.git.clones import clone, opened

FILES = {
    ".gitattributes": "*.pb.go linguist-generated\n",
    "api/.gitattributes": "own.pb.go -linguist-generated\nlib/** linguist-vendored=true\n",
    "api/a.pb.go": "Refund()\n",
    "api/own.pb.go": "Refunds()\n",
    "api/lib/b.js": "Refund\n",
    "main.go": "x.Charge()\n",
}
SHAPES = [[], ["--sparse"], ["--sparse", "--filter=blob:none"]]


@pytest.mark.parametrize("options", SHAPES)
def test_attributes(project, options):
    repository = opened(clone(project.land(FILES), *options))
    assert attributes(repository, list(FILES), ["linguist-generated", "linguist-vendored"]) == {
        "linguist-generated": {"api/a.pb.go": True, "api/own.pb.go": False},
        "linguist-vendored": {"api/lib/b.js": True},
    }


@pytest.mark.parametrize("options", SHAPES)
def test_files_mentioning(project, options):
    copy = clone(project.land(FILES), *options).write({"new.go": "Refund\n", "main.go": "", "ignored.out": "Refund\n"})
    repository = opened(copy)
    assert files_mentioning(repository, ["Refund", "Charge"]) == {"api/a.pb.go", "api/lib/b.js", "new.go"}
    assert files_mentioning(repository, ["Refund", "Charge"], copy.sha(), [".go"]) == {"api/a.pb.go", "main.go"}
    assert files_mentioning(repository, ["Ref.nd"]) == set()


def test_files_that_cannot_be_searched_are_an_error(project):
    repository = opened(clone(project.land(FILES), "--sparse", "--filter=blob:none"))
    repository.go_offline()
    with pytest.raises(GitError, match="--offline"):
        files_mentioning(repository, ["Refund"])
