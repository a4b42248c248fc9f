"""A pack's bytes: what was stored opens, and what is damaged or too large is refused."""

import json
import zlib
from pathlib import Path
from random import Random

import pytest

from covbot.errors import ReportError
from covbot.model.job import Job, PackName
from covbot.model.naming import MOST_PACKS
from covbot.model.report import Report
from covbot.model.settings import Settings
from covbot.pipeline.inputs import as_pack
from covbot.pipeline.packs import Unpacker
from covbot.reports import pack
from covbot.reports.registry import every_file, read_report
from tests.support.project import STOCK, lcov

FIXTURES = Path(__file__).parents[1] / "fixtures"
STORED = FIXTURES / "stored/pack-1.covbot"


def unpacked(file):
    return Unpacker(Settings(), None).reports([as_pack(file, file.name)])


def test_pack_of_format_1_opens_whole():
    header = pack.Pack(STORED, "stored").header
    assert (header.job, header.attempt, header.shard, header.reports[0].flag) == ("test", 2, (1, 1), "unit")
    (entry,) = pack.Pack(STORED, "stored").read_body().reports[0].files.values()
    file = pack.read_file(entry, detailed=True)
    assert (file.tally.hits, file.tally.partials, file.tally.misses) == (2, 1, 1)
    assert [(function.name, function.ran) for function in file.functions] == [("sign", True)]
    assert len(file.statements) == 4 and [arm.kind for arm in file.branches[2].missed] == ["true"]


def test_everything_that_a_reader_finds_survives(tmp_path):
    read = 0
    for report in sorted((FIXTURES / "reports").rglob("*")):
        try:
            files = {file.path: file.coverage for file in read_report(report, "", every_file).files}
        except ReportError:
            continue
        reports = [Report("report", "lcov", None, files)]
        (tmp_path / "pack").write_bytes(pack.encode(pack.header_for(Job(), "", "0" * 40, reports), reports, {}))
        body = pack.Pack(tmp_path / "pack", "").read_body()
        assert {path: pack.read_file(entry, detailed=True) for path, entry in body.reports[0].files.items()} == files
        read += 1
    assert read > 20


@pytest.mark.parametrize("seed", range(3))
def test_damage_is_refused_or_changes_no_line(tmp_path, seed):
    random, whole, file = Random(seed), STORED.read_bytes(), tmp_path / "a.covbot"
    for _ in range(150):
        at = random.randrange(len(whole))
        file.write_bytes(random.choice([whole[:at], whole[:at] + random.randbytes(1) + whole[at + 1 :], whole + b"\n"]))
        try:
            assert pack.Pack(file, file.name).header == pack.Pack(STORED, "").header
            assert unpacked(file)[0].coverage == unpacked(STORED)[0].coverage
        except ReportError as error:
            assert "a.covbot" in str(error)


@pytest.mark.parametrize(
    "changes, said",
    [
        ({"size": pack.LARGEST_PACK + 1}, "larger than the limit"),
        ({"size": 10}, "damaged"),
        ({"commit": "--upload-pack=x"}, "damaged"),
        ({"shard": [2, 1]}, "damaged"),
        ({"reports": [{"path": "a", "format": "lcov", "flag": "a\nb", "modified": 0}]}, "damaged"),
    ],
)
def test_header_is_not_taken_on_trust(tmp_path, changes, said):
    _, header, body = STORED.read_bytes().split(b"\n", 2)
    header = json.dumps(json.loads(header) | changes).encode()
    (tmp_path / "a").write_bytes(b"covbot pack 1 %08x\n%b\n%b" % (zlib.crc32(header), header, body))
    with pytest.raises(ReportError, match=said):
        unpacked(tmp_path / "a")


def test_body_is_not_unpacked_past_its_stated_size(tmp_path):
    start, header, _ = STORED.read_bytes().split(b"\n", 2)
    (tmp_path / "a").write_bytes(b"\n".join([start, header, zlib.compress(b" " * 10**7)]))
    with pytest.raises(ReportError, match="damaged"):
        unpacked(tmp_path / "a")


def test_refusals_that_a_user_sees(project):
    project.write({"lcov.info": lcov({STOCK: [1]}), "new.covbot": STORED.read_bytes().replace(b"1", b"2", 1)})
    assert project.check("new.covbot").refused("new.covbot", "newer covbot")
    assert project.write({"empty.covbot": ""}).check("empty.covbot").refused("empty.covbot", "damaged")
    assert project.check(STORED).refused("no path in it is a file of this repository")
    project.write({f"../many/{number}.covbot": "" for number in range(MOST_PACKS + 1)})
    assert project.check("../many").refused("the limit is 1,000")


def test_name_is_fit_for_an_artifact_and_can_be_read_back():
    name = PackName("build / test: <a>", "0123abcd", 12, "abcdef", "00ff00ff")
    assert PackName.parse(str(name)) == name._replace(job="build___test___a_")
    assert PackName.parse("covbot-result") is None
