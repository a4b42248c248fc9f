from tests.support.project import STOCK, SUITE, assignments, cobertura

LABEL = """

class Label:
    def text(self, count):
        name = '{}'.format(
            count,
        )

        # One is special.
        name += '!'
        return name


def sign(count):
    if count:
        return 1
    return 0
"""


def notes(result):
    return [
        (note["start_line"], note["end_line"], note["title"], note["message"]) for note in result.json["annotations"]
    ]


def test_ranges_join_and_say_where_they_are_and_what_was_not_taken(project):
    project.append(STOCK, LABEL).append(SUITE, "stock.sign(1)\n").measure("coverage.xml", "--branch")
    partly = "Added line #L29 was only partly covered by tests (1 of 2 branches)"
    assert notes(project.check("--annotations=all")) == [
        (19, 25, "Not covered in Label.text", "Added lines #L19 - L25 were not covered by tests"),
        (29, 29, "Partly covered in sign", partly),
        (31, 31, "Not covered in sign", "Added line #L31 was not covered by tests"),
    ]
    assert project.check("--annotations=all").json["annotations"][1]["advice"].endswith("was never false")
    assert [note[:2] for note in notes(project.check("--literal"))] == [(19, 19), (24, 25), (31, 31)]
    assert notes(project.check("--annotations=none")) == []
    assert "was never false" in project.covbot("check").out


def test_the_largest_ranges_are_kept_and_the_comment_says_so(project):
    project.write({"src/a.py": assignments(9), "coverage.xml": cobertura({"src/a.py": [0, 1, 0, 0, 0, 1, 0, 0, 1]})})
    assert [note[:2] for note in notes(project.check("--max-annotations=2"))] == [(3, 5), (7, 8)]
    assert "1 annotation left out" in project.comment("--max-annotations=2")
