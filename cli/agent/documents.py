"""Reads the files that go into a prompt. This happens outside the sandbox, so it trusts no link."""

import codecs
import os
from dataclasses import dataclass
from pathlib import Path


class UnreadableError(Exception):
    pass


def decode(content: bytes, name: object) -> str:
    is_utf16 = content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    try:
        return content.decode("utf-16" if is_utf16 else "utf-8-sig").replace("\r\n", "\n")
    except UnicodeDecodeError:
        raise UnreadableError(f"{name} is not UTF-8 text.") from None


@dataclass(frozen=True)
class Documents:
    workspace: Path
    secrets: tuple[Path, ...]

    def read(self, path: Path) -> str:
        try:
            target = path.resolve()
            folders = Path(os.path.normpath(path.absolute())).parents
            in_workspace = self.workspace in (folder.resolve() for folder in folders)
            if in_workspace and not target.is_relative_to(self.workspace):
                raise UnreadableError(f"{path} leads out of the workspace.")
            if any(target.is_relative_to(secret.resolve()) for secret in self.secrets):
                raise UnreadableError(f"{path} is hidden from agents.")
            return decode(path.read_bytes(), path)
        except (OSError, RuntimeError) as error:
            raise UnreadableError(f"Cannot read {path}: {getattr(error, 'strerror', error)}.") from None
