"""From flags to an exit status."""

import asyncio
import signal
import sys
from contextlib import suppress
from datetime import timedelta
from pathlib import Path

from dotenv import dotenv_values

from cli.agent import display
from cli.agent.documents import Documents, UnreadableError, decode
from cli.agent.flags import Flags, UsageError, check, configure, variables
from cli.agent.knowledge import gather
from cli.agent.template import render
from harness.budgets import allowance
from harness.cleaning import clean_up
from harness.host import Host, host_from
from harness.running import run_turn
from harness.sessions import SessionBusyError, SessionRecord, session_for
from harness.turn import HarnessError, Outcome, Turn
from settings.harness import OPENAI_URL, AgentCommandSettings
from settings.loading import StartupError, load, own_env_file

FAILED, MISUSED, LIMITED, INTERRUPTED = 1, 2, 3, 130


def run_agent(flags: Flags) -> int:
    try:
        check(flags)
        settings = _settings(flags)
        turn = _turn(flags, settings)
        if not settings.ozflow_sandbox:
            display.warn("The sandbox is off: the agent can do whatever you can.")
        elif Path.home().resolve().is_relative_to(turn.workspace):
            display.warn("The workspace holds your home folder, which the agent can read and change.")
        outcome = asyncio.run(_until_terminated(turn, host_from(settings)))
    except (UsageError, UnreadableError, HarnessError) as error:
        display.complain(str(error))
        return MISUSED
    except (StartupError, OSError) as error:
        display.complain(str(error))
        return FAILED
    except (KeyboardInterrupt, asyncio.CancelledError):
        display.complain("Interrupted.")
        return INTERRUPTED
    clean_up(settings.ozflow_state_dir, timedelta(days=settings.ozflow_session_days))
    key = flags.session_key
    can_resume = key and session_for(settings.ozflow_state_dir, key).resumable()
    display.conclude(outcome, turn.config, key if can_resume else None)
    return FAILED if outcome.failure else LIMITED if outcome.limit else 0


async def _until_terminated(turn: Turn, host: Host) -> Outcome:
    running = asyncio.create_task(run_turn(turn, host, display.show))
    asyncio.get_running_loop().add_signal_handler(signal.SIGTERM, running.cancel)
    return await running


def _settings(flags: Flags) -> AgentCommandSettings:
    """A .env in the workspace is the checkout's or the agent's, and could send the key anywhere."""
    settings = load(AgentCommandSettings, env_file=None)
    key = flags.session_key if flags.resume else None
    stored = session_for(settings.ozflow_state_dir, key).read() if key else None
    if not Path.cwd().is_relative_to(_workspace(flags, stored)):
        return load(AgentCommandSettings, own_env_file(display.warn))
    with suppress(OSError, UnicodeDecodeError):
        names = {name.lower() for name in dotenv_values(".env", encoding="utf-8-sig")}
        if names & AgentCommandSettings.model_fields.keys():
            display.warn(".env is ignored, because it lies in the workspace. Use environment variables.")
    return settings


def _workspace(flags: Flags, stored: SessionRecord | None) -> Path:
    return (flags.cwd or (stored.cwd if stored else Path.cwd())).resolve()


def _turn(flags: Flags, settings: AgentCommandSettings) -> Turn:
    stored = _stored(flags, settings.ozflow_state_dir)
    calls_openai = settings.openai_base_url.host == OPENAI_URL.host
    config = configure(flags, stored.runtime if stored else None, calls_openai)
    allowance(config, settings.ozflow_model_prices)
    workspace = _workspace(flags, stored)
    if not workspace.is_dir():
        raise UsageError(f"{workspace} is not a folder. Name the workspace with --cwd.")
    if flags.resume and (flags.variables or flags.context_files or flags.knowledge.given):
        display.warn("With --resume the text is sent as it is, without variables, context or knowledge.")
    prompt = flags.text or _prompt(flags, settings, Documents(workspace, settings.secret_paths()))
    return Turn(
        config=config, prompt=prompt, workspace=workspace, session_key=flags.session_key, resume=flags.resume
    )


def _stored(flags: Flags, state_dir: Path) -> SessionRecord | None:
    key = flags.session_key
    if key is None:
        return None
    session = session_for(state_dir, key)
    record = session.resumable()
    if record and not flags.resume:
        raise UsageError(f"The session {key} exists. Continue it with --resume, or choose another key.")
    if flags.resume and not record:
        if not session.file.exists():
            raise UsageError(f"There is no session {key}. Start one with --prompt.")
        with suppress(SessionBusyError), session.locked():
            session.forget()
        raise UsageError(f"The session {key} is damaged or has no transcript. Start it again with --prompt.")
    return record


def _prompt(flags: Flags, settings: AgentCommandSettings, documents: Documents) -> str:
    assert flags.prompt, "the flags have been checked"
    values = variables(flags)
    from_input = flags.prompt == Path("-")
    if not (from_input or flags.prompt.exists()):
        raise UsageError(f"Cannot read {flags.prompt}. --prompt takes a file, or - for standard input.")
    template = decode(sys.stdin.buffer.read(), "The input") if from_input else documents.read(flags.prompt)
    paths = [documents.workspace / path for path in flags.context_files]
    for path in paths:
        if not path.exists():
            display.warn(f"Skipping the context file {path}, which does not exist.")
    context = [documents.read(path) for path in paths if path.exists()]
    if context and "{{CONTEXT_SECTION}}" not in template:
        display.warn("The context files are unused, because the prompt has no {{CONTEXT_SECTION}}.")
    prompt = render(template, values, context, gather(flags.knowledge, settings, documents, display.warn))
    if not prompt.strip():
        raise UsageError("The prompt is empty.")
    return prompt
