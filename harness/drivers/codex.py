"""Codex, through its SDK and app server."""

import asyncio
import json
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from typing import Any, TypeVar

from codex_cli_bin import bundled_codex_path, bundled_package_dir, bundled_path_dir
from openai_codex import ApprovalMode, Codex, CodexConfig, Sandbox, Thread, TurnHandle
from openai_codex.errors import CodexError, InternalRpcError, InvalidRequestError
from openai_codex.generated import v2_all as wire

from harness.budgets import reminders
from harness.drivers.protocol import Ending, Launch, SessionLostError
from harness.drivers.repair import ask_until_valid
from harness.relay.meter import parsed
from harness.sandbox.launching import Cli
from harness.schemas import for_codex, without_filler
from harness.turn import Failure, HarnessError, Json, Listener, Said, UsedTool

T = TypeVar("T")

_TOKEN_VARIABLE = "OZFLOW_RELAY_TOKEN"
_FEATURES_OFF = (
    *("hooks", "plugins", "remote_plugin", "apps", "multi_agent", "goals", "image_generation"),
    *("daemon_auto_start", "daemon_updates", "in_app_updates", "api_key_model_discovery"),
    *("unbounded_connection_retries", "shell_snapshot", "skill_mcp_dependency_install"),
)
_TRANSIENT_ERRORS = ("rateLimitExceeded", "serverOverloaded", "internalServerError", "flexUnavailable")


def cli() -> Cli:
    tools = tuple(filter(None, [bundled_path_dir()]))
    sealed = ("config.toml", "AGENTS.md", "AGENTS.override.md")
    return Cli(bundled_codex_path(), bundled_package_dir(), "sessions", tools, sealed)


def fit_schema(schema: Json) -> Json:
    return for_codex(schema)


def environment(launch: Launch) -> dict[str, str]:
    return {"CODEX_HOME": str(launch.config_dir), _TOKEN_VARIABLE: launch.relay_token}


def _settings(launch: Launch) -> Json:
    tokens = launch.allowance.tokens
    return {
        "model_provider": "ozflow",
        "model_providers.ozflow": {
            "name": "ozflow",
            "base_url": launch.relay_url,
            "wire_api": "responses",
            "env_key": _TOKEN_VARIABLE,
            "request_max_retries": 0,
            "stream_max_retries": launch.retries,
        },
        "features.rollout_budget": {
            "enabled": True,
            "limit_tokens": tokens,
            "reminder_at_remaining_tokens": reminders(tokens),
        },
        # Left alone, Codex trusts the checkout and starts the MCP servers that it names.
        "projects": {
            str(folder): {"trust_level": "untrusted"}
            for folder in (launch.turn.workspace, *launch.turn.workspace.parents)
        },
        "project_doc_max_bytes": 0,
        "skills.include_instructions": False,
        "skills.bundled.enabled": False,
        "web_search": "disabled",
        "analytics.enabled": False,
        "feedback.enabled": False,
        "check_for_update_on_startup": False,
        "otel.exporter": "none",
        "otel.metrics_exporter": "none",
        **{f"features.{name}": False for name in _FEATURES_OFF},
    }


def _toml(value: Any) -> str:
    if isinstance(value, dict):
        return "{" + ",".join(f"{_toml(key)}={_toml(part)}" for key, part in value.items()) + "}"
    return json.dumps(value, ensure_ascii=False)


class _Conversation:
    """The SDK's async client would hold a thread of the loop's small shared pool for the whole turn."""

    def __init__(self, launch: Launch) -> None:
        self._launch, self._loop = launch, asyncio.get_running_loop()
        self._threads = ThreadPoolExecutor(2, "codex")

    async def _call(self, function: Callable[[], T]) -> T:
        return await self._loop.run_in_executor(self._threads, function)

    async def run(self) -> Ending:
        launch = self._launch
        overrides = tuple(f"{name}={_toml(value)}" for name, value in _settings(launch).items())
        config = CodexConfig(
            codex_bin=str(launch.launcher), config_overrides=overrides, cwd=str(launch.turn.workspace)
        )
        try:
            codex = await self._call(lambda: Codex(config))
            try:
                thread = await self._call(lambda: _open_thread(codex, launch))
                launch.started(thread.id)
                return await ask_until_valid(launch, partial(self._ask, thread))
            finally:
                await self._call(codex.close)
        except (CodexError, OSError, ValueError) as error:
            raise HarnessError(f"Codex stopped: {str(error)[-1000:]}", transient=True) from error
        finally:
            self._threads.shutdown(wait=False)

    async def _ask(self, thread: Thread, prompt: str) -> Ending:
        launch, effort = self._launch, self._launch.turn.config.reasoning_effort
        handle = await self._call(
            lambda: thread.turn(
                prompt, effort=wire.ReasoningEffort(effort) if effort else None, output_schema=launch.schema
            )
        )
        interrupter = asyncio.create_task(self._interrupt_when_stopping(handle))
        try:
            return await self._call(lambda: _follow(handle, launch.turn.result_schema, self._emit))
        finally:
            interrupter.cancel()

    def _emit(self, event: Any) -> None:
        self._loop.call_soon_threadsafe(self._launch.emit, event)

    async def _interrupt_when_stopping(self, handle: TurnHandle) -> None:
        await self._launch.stopping.wait()
        with suppress(CodexError, OSError, ValueError):
            await self._call(handle.interrupt)


async def converse(launch: Launch) -> Ending:
    return await _Conversation(launch).run()


def _open_thread(codex: Codex, launch: Launch) -> Thread:
    options: Json = {
        "cwd": str(launch.turn.workspace),
        "model": launch.turn.config.model,
        "approval_mode": ApprovalMode.deny_all,
        # Codex's own sandbox cannot start inside ours.
        "sandbox": Sandbox.full_access,
        "config": {"skills.config": [{"path": path, "enabled": False} for path in _skills(codex, launch)]},
    }
    if not launch.resumes:
        return codex.thread_start(**options)
    try:
        return codex.thread_resume(launch.resumes, **options)
    except (InvalidRequestError, InternalRpcError) as error:
        raise SessionLostError from error


def _skills(codex: Codex, launch: Launch) -> list[str]:
    """No setting stops `$name` in a prompt from loading a checkout's skill, so each is turned off by path."""
    query: Json = {"cwds": [str(launch.turn.workspace)]}
    listing = codex._client.request("skills/list", query, response_model=wire.SkillsListResponse)
    return [skill.path.root for entry in listing.data for skill in entry.skills]


def _follow(handle: TurnHandle, schema: Json | None, emit: Listener) -> Ending:
    text = ""
    for notification in handle.stream():
        match notification.payload:
            case wire.ItemStartedNotification(item=item):
                if tool := _tool_use(item.root):
                    emit(tool)
            case wire.ItemCompletedNotification(item=item) if isinstance(
                item.root, wire.AgentMessageThreadItem
            ):
                text = item.root.text
                if not (schema and parsed(text.encode())):
                    emit(Said(text))
            case wire.TurnCompletedNotification(turn=turn) if turn.status != wire.TurnStatus.completed:
                return _stopped(turn.error)
    result = parsed(text.encode()) if schema else None
    return Ending(text=text, result=without_filler(result, schema) if schema else None)


def _tool_use(item: object) -> UsedTool | None:
    match item:
        case wire.CommandExecutionThreadItem(command=command):
            return UsedTool("shell", command)
        case wire.FileChangeThreadItem(changes=changes):
            return UsedTool("apply_patch", ", ".join(change.path for change in changes))
    return None


def _stopped(error: wire.TurnError | None) -> Ending:
    if error is None:
        return Ending(failure=Failure("Codex was interrupted.", transient=True))
    kind = error.codex_error_info.model_dump(mode="json") if error.codex_error_info else None
    if kind == "sessionBudgetExceeded":
        return Ending(limit="budget")
    # The kinds with details are all about the connection.
    transient = kind in _TRANSIENT_ERRORS or isinstance(kind, dict) or "stream disconnected" in error.message
    return Ending(failure=Failure(f"Codex failed: {error.message[:1000]}", transient))
