"""The errors that covbot shows to people."""


class CovbotError(Exception):
    """No verdict is possible. The message gives the file, the cause and what to do next."""

    code = "error"

    def __init__(self, message: str, code: str | None = None) -> None:
        super().__init__(message)
        if code:
            self.code = code


class ReportError(CovbotError):
    code = "bad-report"


class SettingsError(CovbotError):
    code = "bad-settings"


class GitError(CovbotError):
    code = "git"


class DiffError(CovbotError):
    code = "bad-diff"


class TemplateError(CovbotError):
    code = "bad-template"


class SnapshotError(CovbotError):
    code = "bad-snapshot"


class EventError(CovbotError):
    code = "bad-event"


class ResultError(CovbotError):
    code = "bad-result"
