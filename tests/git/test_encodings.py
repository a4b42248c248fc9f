"""Source keeps its lines in any encoding."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from covbot.git import changes
from covbot.pipeline.sources import Sources
from covbot.text import decode_lines
from tests.git.clones import opened

# In UTF-16, half of 上 is a line feed. In Shift JIS, half of 表 is a backslash.
BEFORE = ["class Till {", '  string Name = "上表";', "  void Ring() {", "    Log(1);", "  }", "}"]
AFTER = [*BEFORE[:3], '    Log("表");', *BEFORE[4:]]


@pytest.mark.parametrize("attribute", ["", "diff"])
@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-le", "utf-16-be", "utf-32", "shift_jis", "utf-8-sig"])
def test_diff_and_file_agree(project, encoding, attribute):
    def saved(lines):
        return {"Till.cs": "".join(f"{line}\r\n" for line in lines).encode(encoding)}

    base = project.land({".gitattributes": f"*.cs {attribute}\n", **saved(BEFORE)}).sha()
    uncommitted = changes.to_work_tree(opened(project.write(saved(AFTER))), base)
    (file,) = changes.between(opened(project.commit()), base, project.sha())
    assert uncommitted == [file] and list(file.added_text()) == [(4, AFTER[3])]
    sources = Sources(project.root, {}, [file])
    assert (sources.old_lines("Till.cs"), sources.lines("Till.cs")) == (BEFORE, AFTER)


def test_saving_in_another_encoding_changes_no_line(project):
    base = project.land({"Till.cs": "\n".join(BEFORE).encode("utf-16")}).sha()
    (file,) = changes.to_work_tree(opened(project.write({"Till.cs": "\n".join(BEFORE)})), base)
    assert file.hunks == () and not file.binary


def test_western_text_is_not_taken_for_japanese():
    assert decode_lines("préfixe = 'déjà'\n".encode("latin-1")) == "préfixe = 'déjà'\n"


@given(st.lists(st.binary().map(lambda line: line.replace(b"\n", b"") + b"\n")))
def test_a_line_reads_the_same_alone_as_among_others(lines):
    assert decode_lines(b"".join(lines)) == "".join(map(decode_lines, lines))
    assert decode_lines(b"".join(lines)).count("\n") == len(lines)
