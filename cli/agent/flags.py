"""The command's flags, and the rules that turn them into an agent's configuration."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from domain.agents import EFFORTS, AgentConfig, default_model

_BUDGET_USD, _CLAUDE_TURNS = 45, 150
_LEVELS = ("episodic", "procedural", "declarative", "prompt", "memory", "skill", "rule")
_FLAG_NAMES = {"max_budget_usd": "max_budget", "timeout_seconds": "timeout"}


class UsageError(Exception):
    pass


@dataclass(frozen=True, kw_only=True)
class KnowledgeFlags:
    folder: Path | None
    repo: str | None
    level: str | None
    tag: str | None
    query: str | None
    ids: list[str]

    @property
    def filters(self) -> bool:
        return any((self.repo, self.level, self.tag, self.query))

    @property
    def given(self) -> bool:
        return bool(self.folder or self.filters or self.ids)


@dataclass(frozen=True, kw_only=True)
class Flags:
    text: str | None
    prompt: Path | None
    variables: list[str]
    context_files: list[Path]
    cwd: Path | None
    harness: str | None
    model: str | None
    max_budget: float | None
    reasoning_effort: str | None
    max_turns: int | None
    rollout_budget_tokens: int | None
    timeout: float | None
    session_key: str | None
    resume: bool
    knowledge: KnowledgeFlags


def check(flags: Flags) -> None:
    resume = flags.resume
    broken = {
        "--session-key must not be empty.": flags.session_key is not None and not flags.session_key.strip(),
        "--resume needs --session-key.": resume and not flags.session_key,
        "--resume takes text, not --prompt.": resume and flags.prompt,
        "--resume needs the text to send.": resume and not (flags.text or "").strip(),
        "Text goes with --resume. To start, use --prompt FILE.": not resume and flags.text is not None,
        "Give --prompt FILE, or --resume with text.": not resume and not flags.prompt,
        "--harness is claude or codex.": flags.harness not in (None, *EFFORTS),
        f"--knowledge-level is one of: {', '.join(_LEVELS)}.": flags.knowledge.level not in (None, *_LEVELS),
    }
    if message := next((message for message, applies in broken.items() if applies), None):
        raise UsageError(message)


def variables(flags: Flags) -> dict[str, str]:
    if not all(re.match(r"[^={}\s]+=", pair) for pair in flags.variables):
        raise UsageError("--var takes NAME=VALUE.")
    return dict(pair.split("=", 1) for pair in flags.variables)


def configure(flags: Flags, stored: AgentConfig | None, calls_openai: bool) -> AgentConfig:
    """A flag, else the stored value, else the default."""
    if stored and flags.harness not in (None, stored.harness):
        raise UsageError(f"The session belongs to {stored.harness}, and cannot change its harness.")
    values = stored.model_dump() if stored else _defaults(flags, calls_openai)
    if flags.max_budget is not None or flags.rollout_budget_tokens is not None:
        values |= {"max_budget_usd": None, "rollout_budget_tokens": None}
    given = {name: getattr(flags, _FLAG_NAMES.get(name, name)) for name in AgentConfig.model_fields}
    try:
        return AgentConfig(**values | {name: value for name, value in given.items() if value is not None})
    except ValidationError as error:
        fault = error.errors()[0]
        flag = "".join(f"--{_FLAG_NAMES.get(str(name), name)}: ".replace("_", "-") for name in fault["loc"])
        raise UsageError(flag + fault["msg"].removeprefix("Value error, ")) from None


def _defaults(flags: Flags, calls_openai: bool) -> dict[str, Any]:
    shared = {"max_budget_usd": _BUDGET_USD}
    if flags.harness == "codex":
        return {**shared, "harness": "codex", "model": default_model("codex", calls_openai)}
    return {**shared, "harness": "claude", "model": default_model("claude"), "max_turns": _CLAUDE_TURNS}
