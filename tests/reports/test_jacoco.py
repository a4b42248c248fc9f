import pytest

from tests.reports.reading import picture, pictures, read


def package(name, file, row='mi="0" ci="1"'):
    return f'<package name="{name}"><sourcefile name="{file}"><line nr="1" {row}/></sourcefile></package>'


@pytest.mark.parametrize(
    ("row", "lines"),
    [
        ('mi="2" ci="1" mb="0" cb="0"', "h"),
        ('mi="0" ci="1" mb="2" cb="0"', "p"),
        ('mi="2"', "m"),
        ('mi="0" ci="0"', ""),
    ],
)
def test_only_a_missed_branch_makes_a_partial(row, lines):
    assert pictures(f"<report>{package('a/b', 'C.java', row)}</report>") == [("a/b/C.java", lines)]


def test_namesakes_in_two_modules_stay_apart():
    api, jobs = package("app", "Main.java"), package("app", "Main.java", 'mi="1" ci="0"')
    text = f'<report name="all"><group name="x"><group name="api">{api}</group></group>{jobs}</report>'
    assert [(file.module, picture(file.coverage)) for file in read(text).files] == [("api", "h"), ("all", "m")]


def test_pester_repeats_a_folder():
    assert pictures(f"<report>{package('src/tools', 'tools/Get.ps1')}</report>") == [("src/tools/Get.ps1", "h")]
