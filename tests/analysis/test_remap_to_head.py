from covbot.analysis.remap_to_head import translate
from covbot.model.diff import FileDiff
from covbot.model.outcome import ChangedFile, Gate, Outcome
from covbot.render.wording import headline


def test_a_file_that_the_base_renamed_has_the_heads_name_in_the_headline_too():
    merged = Outcome(
        files=(ChangedFile("basket.py", None, "unmeasured"),),
        unmeasured=("basket.py",),
        unreported=("basket.py",),
        gates=(Gate("patch", "failed", False, None, 80.0, ""),),
    )
    posted = translate(merged, "a" * 40, (FileDiff("basket.py", "cart.py"),))
    assert [file.path for file in posted.unmeasured_files] == ["cart.py"]
    assert headline(posted) == "The tests that measure cart.py did not report"
