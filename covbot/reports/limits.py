"""The most that one report may hold. Each is far above real use, and together they bound time and memory."""

MIB = 1 << 20

REPORT_BYTES = 1024 * MIB
# One line of text, or one XML tag, comment or `<source>`.
TOKEN_BYTES = MIB
# One source file's entry in a JSON report, which is decoded whole.
JSON_ENTRY_BYTES = 32 * MIB
XML_DEPTH = 100
# expat keeps every distinct element and attribute name.
XML_NAMES = 10_000

FILES = 500_000
PATH_LENGTH = 4096
# JaCoCo writes a package's name once for all its files, so the report's size does not bound this.
TOTAL_PATH_LENGTH = 100_000_000
LINE_NUMBER = 5_000_000
# A file takes one byte for each line up to its last.
TOTAL_LINES = 100_000_000
TOTAL_SPAN_LINES = 50_000_000
# Branches, spans, functions, source roots and traced lines, together.
DETAILS = 5_000_000
# The rows of a Cobertura class's methods wait in memory until the class ends.
CLASS_ROWS = 1_000_000
