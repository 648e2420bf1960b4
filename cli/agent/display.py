"""The agent's words go to standard output as they come, and everything else to standard error."""

import re
import shlex
import textwrap
from contextlib import suppress

import typer

from domain.agents import AgentConfig
from harness.turn import Blocked, Event, Limit, Outcome, Said, UsedTool

# An agent's text must not steer the terminal.
_CONTROL_CHARACTERS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def _write(text: str, aside: bool, colour: str | None = None, dim: bool | None = None) -> None:
    # A reader that has gone, such as `head`, is no reason to stop the agent.
    with suppress(BrokenPipeError):
        typer.secho(_CONTROL_CHARACTERS.sub("", text), err=aside, fg=colour, dim=dim)


def warn(message: str) -> None:
    _write(f"Warning: {message}", aside=True, colour="yellow")


def complain(message: str) -> None:
    _write(message, aside=True, colour="red")


def show(event: Event) -> None:
    match event:
        case Said(text):
            _write(text, aside=False)
        case UsedTool(name, detail):
            _write(textwrap.shorten(f"> {name} {detail}", 200), aside=True, dim=True)
        case Blocked(reason):
            warn(f"The sandbox refused a request: {reason}")


def conclude(outcome: Outcome, config: AgentConfig, resumable_key: str | None) -> None:
    cost = outcome.cost
    if outcome.failure:
        complain(outcome.failure.message + (" Trying again may help." if outcome.failure.transient else ""))
    if outcome.limit:
        limit, flag = _describe(outcome.limit, config)
        advice = f"Run it again with a higher {flag}"
        if resumable_key:
            advice += f", or go on: ozflow agent --session-key {shlex.quote(resumable_key)} --resume Continue"
        complain(f"Stopped at {limit}. {advice}")
    if cost.input_tokens or cost.cached_tokens or cost.output_tokens:
        dollars = "" if cost.usd is None else f"${cost.usd:.4f}, "
        tokens = f"{cost.input_tokens:,} tokens in, {cost.cached_tokens:,} cached, {cost.output_tokens:,} out"
        _write(f"This turn: {dollars}{tokens}", aside=True, dim=True)


def _describe(limit: Limit, config: AgentConfig) -> tuple[str, str]:
    if limit == "turns":
        return f"the limit of {config.max_turns} turns", "--max-turns"
    if limit == "timeout":
        return f"the timeout of {config.timeout_seconds:g} seconds", "--timeout"
    if config.rollout_budget_tokens:
        return f"the budget of {config.rollout_budget_tokens:,} tokens", "--rollout-budget-tokens"
    return f"the budget of ${config.max_budget_usd:g}", "--max-budget"
