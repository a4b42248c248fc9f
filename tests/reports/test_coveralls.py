import json

from covbot.model.coverage import Function
from covbot.model.merge import merge_files
from tests.reports.reading import fixture, only, picture


def source_file(**entry):
    return only(json.dumps({"git": {"remotes": []}, "parallel": False, "source_files": [{"name": "a.ex", **entry}]}))


def test_the_source_or_its_digest_is_kept():
    assert source_file(source="a\nb", coverage=[1, None]).fingerprint.sources == {"a\nb"}
    assert only(fixture("gcovr-coveralls.json")).fingerprint.digests == {"853e03347bff34888919d4ab01d0fb51"}


def test_shards_merge_by_the_branch_taken():
    runs = [source_file(coverage=[1], branches=[1, 0, 0, first, 1, 0, 1, 1 - first]) for first in (0, 1)]
    assert [picture(run) for run in (*runs, merge_files(runs))] == ["p", "p", "h"]


def test_grcovs_functions():
    coverage = source_file(coverage=[0], functions=[{"name": "fee", "start": 1, "exec": False}])
    assert coverage.functions == (Function("fee", 1, ran=False),)
