"""Gives an agent whose result does not fit the schema one more try."""

from collections.abc import Awaitable, Callable
from dataclasses import replace

from harness.drivers.protocol import Ending, Launch
from harness.schemas import faults
from harness.turn import Failure


async def ask_until_valid(launch: Launch, ask: Callable[[str], Awaitable[Ending]]) -> Ending:
    if launch.stopping.is_set():
        return Ending()
    ending = await ask(launch.turn.prompt)
    if problems := _problems(launch, ending):
        ending = await ask(f"Your result cannot be used: {problems}\nReturn all of it again, corrected.")
    if problems := _problems(launch, ending):
        return replace(ending, result=None, failure=Failure(f"The agent's result is invalid: {problems}"))
    return ending


def _problems(launch: Launch, ending: Ending) -> str:
    schema = launch.turn.result_schema
    if schema is None or ending.limit or ending.failure or launch.stopping.is_set():
        return ""
    return (
        "no JSON object was returned." if ending.result is None else "; ".join(faults(ending.result, schema))
    )
