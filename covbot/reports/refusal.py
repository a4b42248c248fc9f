"""Why a report cannot be read. Readers raise it, and the registry adds the file's name."""

REGENERATE = "Generate the report again."


class Refusal(Exception):
    def __init__(self, cause: str, remedy: str = REGENERATE, line: int = 0) -> None:
        super().__init__(cause)
        self.cause = cause
        self.remedy = remedy
        self.line = line

    def message(self, name: str) -> str:
        return f"{name}{f':{self.line}' if self.line else ''}: {self.cause}. {self.remedy}"


class NoFiles(Refusal):
    def __init__(self, cause: str = "the report lists no files") -> None:
        super().__init__(cause, "Check that the tests ran with coverage on, and that its settings take in your code.")


def cut_short(line: int = 0) -> Refusal:
    remedy = "Check that the tool finished writing it and that it was copied whole."
    return Refusal("the report is truncated", remedy, line)


def trailing_content(language: str, line: int) -> Refusal:
    remedy = "Keep each report in a file of its own, with no other output, and name them all."
    return Refusal(f"something follows the end of the {language}", remedy, line)


def over_limit(what: str, line: int = 0) -> Refusal:
    remedy = "If the report is sound, leave generated code out of it or split it into several."
    return Refusal(f"{what}, which is over covbot's limit", remedy, line)


def not_a_report(what: str) -> Refusal:
    return Refusal(
        f"this is {what}",
        "Give covbot a Cobertura, LCOV, JaCoCo, Clover, OpenCover, SonarQube, Coveralls, Go, Istanbul, SimpleCov, "
        "llvm-cov or coverage.py report.",
    )


def quoted(value: object) -> str:
    """A value from a report, made safe and short enough for a message."""
    if isinstance(value, list | dict):
        return "a list" if isinstance(value, list) else "an object"
    text = repr(value)
    return text if len(text) <= 60 else f"{text[:57]}..."
