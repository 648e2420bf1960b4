"""Claude Code, through the Claude Agent SDK."""

import asyncio
import json
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import cast
from uuid import uuid4

import claude_agent_sdk
from claude_agent_sdk import (
    AssistantMessage,
    ClaudeAgentOptions,
    ClaudeSDKClient,
    ClaudeSDKError,
    PermissionResultAllow,
    ResultMessage,
    TextBlock,
    ToolUseBlock,
)
from claude_agent_sdk.types import EffortLevel

from harness.budgets import MILLION
from harness.drivers.protocol import Ending, Launch, SessionLostError
from harness.drivers.repair import ask_until_valid
from harness.relay.dialects import messages_tokens
from harness.sandbox.launching import Cli
from harness.schemas import for_claude
from harness.turn import Failure, HarnessError, Json, Limit, Listener, Said, UsedTool

# No skills, no subagents, whose turns the limit would miss, and no search, which runs at the vendor.
_TOOLS = ["Bash", "Read", "Write", "Edit", "Glob", "Grep", "NotebookEdit", "WebFetch"]
_LIMITS: dict[str, Limit] = {"error_max_turns": "turns", "error_max_budget_usd": "budget"}
_SWITCHES = (
    *("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "DISABLE_TELEMETRY", "DISABLE_ERROR_REPORTING"),
    *("DISABLE_AUTOUPDATER", "CLAUDE_CODE_DISABLE_AUTO_MEMORY", "CLAUDE_CODE_DISABLE_CLAUDE_MDS"),
    *("CLAUDE_CODE_DISABLE_BACKGROUND_TASKS", "CLAUDE_CODE_SDK_READS_SESSION_STATE"),
    "CLAUDE_CODE_DISABLE_LEGACY_MODEL_REMAP",
)
_HELPER_MODELS = ("ANTHROPIC_SMALL_FAST_MODEL", "ANTHROPIC_DEFAULT_HAIKU_MODEL")
_SETTINGS = {"disableAllHooks": True, "skipWebFetchPreflight": True}
_LONGEST_MESSAGE_BYTES = 64 * 2**20


def cli() -> Cli:
    package = Path(claude_agent_sdk.__file__).resolve().with_name("_bundled")
    if not (package / "claude").is_file():
        raise HarnessError(
            "claude-agent-sdk was installed without its CLI: it has no wheel for this platform."
        )
    return Cli(package / "claude", package, transcript_folder="projects")


def fit_schema(schema: Json) -> Json:
    return for_claude(schema)


def environment(launch: Launch) -> dict[str, str]:
    return {
        "ANTHROPIC_BASE_URL": launch.relay_url,
        "ANTHROPIC_API_KEY": launch.relay_token,
        "CLAUDE_CONFIG_DIR": str(launch.config_dir),
        "CLAUDE_CODE_MAX_RETRIES": str(launch.retries),
        "CLAUDE_CODE_ENTRYPOINT": "sdk-py",
        **dict.fromkeys(_HELPER_MODELS, launch.turn.config.api_model),
        **dict.fromkeys(_SWITCHES, "1"),
    }


async def converse(launch: Launch) -> Ending:
    session_id = launch.resumes or str(uuid4())
    complaints: deque[str] = deque(maxlen=10)
    try:
        async with ClaudeSDKClient(_options(launch, session_id, complaints.append)) as client:
            launch.started(session_id)
            interrupter = asyncio.create_task(_interrupt_when(launch.stopping, client))
            try:
                ending = await ask_until_valid(launch, lambda prompt: _ask(client, prompt, launch.emit))
            finally:
                interrupter.cancel()
    except Exception as error:  # The SDK raises plain Exception too.
        cause = "\n".join(complaints) or str(error)
        if launch.resumes and "No conversation found" in f"{cause}{error}":
            raise SessionLostError from error
        raise HarnessError(f"Claude Code stopped: {cause[-1000:]}", transient=True) from error
    return ending


def _options(launch: Launch, session_id: str, on_stderr: Callable[[str], None]) -> ClaudeAgentOptions:
    turn, config = launch.turn, launch.turn.config
    return ClaudeAgentOptions(
        cli_path=launch.launcher,
        cwd=turn.workspace,
        model=config.model,
        effort=cast(EffortLevel | None, config.reasoning_effort),
        max_turns=config.max_turns,
        # Where the operator has priced the model, Claude Code's own idea of its price is wrong.
        max_budget_usd=config.max_budget_usd if launch.allowance.price_is_guessed else None,
        output_format={"type": "json_schema", "schema": launch.schema} if launch.schema else None,
        session_id=None if launch.resumes else session_id,
        resume=launch.resumes,
        system_prompt={"type": "preset", "preset": "claude_code"},
        tools=_TOOLS,
        # Claude Code asks before touching files such as `.npmrc`. In the sandbox, the answer can be yes.
        allowed_tools=[] if launch.is_sandboxed else _TOOLS,
        permission_mode="default" if launch.is_sandboxed else "dontAsk",
        can_use_tool=_allow if launch.is_sandboxed else None,
        setting_sources=[],
        settings=json.dumps(_SETTINGS),
        strict_mcp_config=True,
        verbatim_prompts=True,
        max_buffer_size=_LONGEST_MESSAGE_BYTES,
        stderr=on_stderr,
    )


async def _allow(*_: object) -> PermissionResultAllow:
    return PermissionResultAllow()


async def _interrupt_when(stopping: asyncio.Event, client: ClaudeSDKClient) -> None:
    await stopping.wait()
    with suppress(Exception):
        await client.interrupt()


async def _ask(client: ClaudeSDKClient, prompt: str, emit: Listener) -> Ending:
    await client.query(prompt)
    async for message in client.receive_response():
        if isinstance(message, ResultMessage):
            return _ending(message)
        if isinstance(message, AssistantMessage) and not message.error:
            for block in message.content:
                if isinstance(block, TextBlock):
                    emit(Said(block.text))
                elif isinstance(block, ToolUseBlock) and block.name in _TOOLS:
                    emit(UsedTool(block.name, _subject(block.input)))
    raise ClaudeSDKError("it gave no result")


def _subject(arguments: Json) -> str:
    names = ("command", "file_path", "notebook_path", "pattern", "url")
    return next((str(arguments[name]) for name in names if name in arguments), "")


def _ending(result: ResultMessage) -> Ending:
    ending = Ending(price=_price(result))
    if result.subtype in _LIMITS:
        return replace(ending, limit=_LIMITS[result.subtype])
    if result.is_error:
        cause = "; ".join(result.errors or []) or result.result or result.subtype
        status = result.api_error_status
        transient = status >= 500 if status else result.terminal_reason == "api_error"
        return replace(ending, failure=Failure(f"Claude Code failed: {cause[:1000]}", transient))
    return replace(ending, text=result.result or "", result=result.structured_output)


def _price(result: ResultMessage) -> float | None:
    """Claude Code's totals span all of a session's turns, but they reveal the rate that it applies."""
    for usage in reversed((result.model_usage or {}).values()):
        counts = {
            "input_tokens": usage["inputTokens"],
            "cache_read_input_tokens": usage["cacheReadInputTokens"],
            "cache_creation_input_tokens": usage["cacheCreationInputTokens"],
            "output_tokens": usage["outputTokens"],
        }
        if billed := messages_tokens(counts).billed:
            return usage["costUSD"] * MILLION / billed
    return None
