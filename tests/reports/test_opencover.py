from covbot.model.coverage import Function, Span
from tests.reports.reading import picture, read, refusal

SESSION = """<CoverageSession><Modules><Module><ModuleName>Depot</ModuleName>
<Files><File uid="1" fullPath="C:\\src\\Fee.cs"/><File uid="2" fullPath="C:\\src\\Fee.Fields.cs"/></Files>
<Classes><Class><Methods><Method><Name>System.Int32 Depot.Fee::Due(System.Int32)</Name><FileRef uid="1"/>
<SequencePoints>
  <SequencePoint vc="1" sl="2" sc="5" el="4" ec="7" fileid="1"/>
  <SequencePoint vc="0" sl="16707566" sc="0" el="16707566" ec="0" fileid="1"/>
  <SequencePoint vc="0" sl="5" sc="5" el="5" ec="9"/>
  <SequencePoint vc="1" sl="9" sc="1" el="9" ec="9" fileid="2"/>
</SequencePoints>
<BranchPoints>
  <BranchPoint vc="1" offset="8" path="0" sl="2" fileid="1"/><BranchPoint vc="0" offset="8" path="1" sl="2" fileid="1"/>
  <BranchPoint vc="0" offset="9" path="0"/>
</BranchPoints>
<MethodPoint vc="1" sl="1" el="5" fileid="1"/>
</Method><Method><Name>void Depot.Fee::Generated()</Name><SequencePoint vc="1" sl="1"/></Method>
</Methods></Class></Classes></Module></Modules></CoverageSession>"""


def test_points_go_to_their_files():
    report = read(SESSION)
    assert report.format == "opencover"
    assert [(file.path, file.module, picture(file.coverage)) for file in report.files] == [
        ("C:\\src\\Fee.cs", "Depot", ".p..m"),
        ("C:\\src\\Fee.Fields.cs", "Depot", "........h"),
    ]


def test_spans_and_functions_leave_out_hidden_points():
    coverage = read(SESSION).files[0].coverage
    assert coverage.statements == (Span(2, 5, 4, 7, True), Span(5, 5, 5, 9, False))
    assert coverage.functions == (Function("Due", 2, 5, True),)


def test_a_point_in_an_unlisted_file_is_refused():
    assert "does not list" in refusal(SESSION.replace('fileid="2"', 'fileid="3"'))
