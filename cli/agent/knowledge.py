"""Gathers Markdown for the prompt from a folder or from Islo. Nothing that goes wrong here stops the turn."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from typing import Any, Protocol

import yaml

from cli.agent.documents import Documents, UnreadableError
from cli.agent.flags import KnowledgeFlags
from settings.harness import AgentCommandSettings

Warn = Callable[[str], None]

_FRONT_MATTER = re.compile(r"---\n(.*?\n)---(?:\n|\Z)", re.DOTALL)
_ISLO_SECONDS = 15


class _Source(Protocol):
    def search(self, wanted: KnowledgeFlags) -> list[str]: ...

    def body(self, slug: str) -> str: ...


def gather(
    wanted: KnowledgeFlags, settings: AgentCommandSettings, documents: Documents, warn: Warn
) -> list[str]:
    if not wanted.given:
        return []
    try:
        source = _Folder(wanted.folder, documents, warn) if wanted.folder else _Islo(settings)
    except UnreadableError as error:
        warn(f"Going on without knowledge. {error}")
        return []
    slugs, bodies = [], []
    # Islo's SDK has no common base for its errors.
    try:
        slugs = source.search(wanted) if wanted.filters or not wanted.ids else []
    except Exception as error:
        warn(f"Cannot list the knowledge: {_briefly(error)}")
    for slug in dict.fromkeys([*slugs, *wanted.ids]):
        try:
            bodies.append(source.body(slug))
        except Exception as error:
            warn(f"Going on without the knowledge {slug}: {_briefly(error)}")
    return bodies


def _briefly(error: Exception) -> str:
    status = getattr(error, "status_code", None)
    return f"Islo answered {status}." if status else (str(error) or type(error).__name__).splitlines()[0]


@dataclass(frozen=True)
class _Note:
    labels: dict[str, Any]
    body: str

    def matches(self, wanted: KnowledgeFlags) -> bool:
        asked = {"repo": wanted.repo, "level": wanted.level, "tags": wanted.tag}
        has_labels = all(word.lower() in self._values(name) for name, word in asked.items() if word)
        return has_labels and (wanted.query or "").lower() in self.body.lower()

    def _values(self, name: str) -> list[str]:
        given = self.labels.get(name, [])
        return [str(value).lower() for value in (given if isinstance(given, list) else [given])]


class _Folder:
    def __init__(self, folder: Path, documents: Documents, warn: Warn) -> None:
        if not folder.is_dir():
            raise UnreadableError(f"{folder} is not a folder.")
        self._notes: dict[str, _Note] = {}
        for path in sorted(folder.rglob("*.md")):
            try:
                self._notes[path.relative_to(folder).with_suffix("").as_posix()] = _note(documents.read(path))
            except (UnreadableError, yaml.YAMLError) as error:
                warn(f"Going on without the knowledge {path.name}: {_briefly(error)}")

    def search(self, wanted: KnowledgeFlags) -> list[str]:
        return [slug for slug, note in self._notes.items() if note.matches(wanted)]

    def body(self, slug: str) -> str:
        if slug not in self._notes:
            raise UnreadableError("the folder has no such file.")
        return self._notes[slug].body


def _note(text: str) -> _Note:
    front = _FRONT_MATTER.match(text)
    labels = yaml.load(front[1], yaml.BaseLoader) if front else None
    return _Note(labels, text[front.end() :]) if front and isinstance(labels, dict) else _Note({}, text)


class _Islo:
    def __init__(self, settings: AgentCommandSettings) -> None:
        if find_spec("islo") is None:
            raise UnreadableError("Islo's SDK is not installed. Add it with `make install EXTRAS=islo`.")
        if settings.islo_api_key is None:
            raise UnreadableError("Set ISLO_API_KEY, or give --knowledge-dir.")
        from islo import Islo

        url = str(settings.islo_base_url).rstrip("/") if settings.islo_base_url else None
        key = settings.islo_api_key.get_secret_value()
        self._knowledge = Islo(api_key=key, base_url=url, timeout=_ISLO_SECONDS).knowledge

    def search(self, wanted: KnowledgeFlags) -> list[str]:
        from islo import KnowledgeLevel

        level = KnowledgeLevel(wanted.level) if wanted.level else None
        found = self._knowledge.list_knowledge(
            level=level, tag=wanted.tag, repository=wanted.repo, q=wanted.query
        )
        return [item.slug for item in found]

    def body(self, slug: str) -> str:
        return str(self._knowledge.get_knowledge(slug).body)
