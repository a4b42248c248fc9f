"""The process's surroundings, passed around so that nothing reads or prints behind the caller's back."""

import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import BinaryIO, NamedTuple, TextIO

_COMMAND_START = re.compile(r"(^|[\r\n])([^\S\r\n]*):(?=:)")


class Host(NamedTuple):
    cwd: Path
    env: Mapping[str, str]
    stdin: BinaryIO
    stdout: TextIO
    stderr: TextIO

    @property
    def in_actions(self) -> bool:
        return self._is_set("GITHUB_ACTIONS")

    @property
    def in_ci(self) -> bool:
        return self.in_actions or self._is_set("CI")

    @property
    def token(self) -> str:
        return self.env.get("GITHUB_TOKEN", "").strip()

    def print(self, text: str) -> None:
        """Writes the command's result."""
        self._write(self.stdout, self._inert(text))

    def log(self, text: str) -> None:
        """Writes a remark beside the result."""
        self._write(self.stderr, self._inert(text))

    def command(self, line: str) -> None:
        """Writes a workflow command. The runner reads both streams, and standard output may carry JSON."""
        self._write(self.stderr, line)

    def redact(self, text: str) -> str:
        # A value this short is no credential, and replacing it would garble ordinary words.
        return text.replace(self.token, "***") if len(self.token) >= 8 else text

    def _is_set(self, name: str) -> bool:
        return self.env.get(name, "").lower() not in ("", "0", "false")

    def _inert(self, text: str) -> str:
        """The runner obeys `::` at the start of a line and `##[` anywhere in it."""
        if not self.in_actions:
            return text
        return _COMMAND_START.sub("\\1\\2: ", text).replace("##[", "## [")

    def _write(self, stream: TextIO, text: str) -> None:
        try:
            stream.write(self.redact(text if text.endswith("\n") else text + "\n"))
            stream.flush()
        except BrokenPipeError:  # the reader has seen enough, as `head` does; the exit code still counts
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
