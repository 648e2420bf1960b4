"""A scripted agent. It calls no model: fixed rules turn the attachments that it is given into a result."""

import json
from collections.abc import Awaitable, Callable

from standins.agent.checkout import checked_out
from standins.agent.coding import implement, respond, write_spec
from standins.agent.review import review
from standins.agent.task import Agent, Files, Shell, Task
from standins.agent.triage import triage
from standins.agent.verify import verify

Script = Callable[[Task, Shell], Awaitable[dict[str, object]]]

SCRIPTS: dict[str, Script] = {
    "triage_result.json": triage,
    "spec_result.json": write_spec,
    "implementation_result.json": implement,
    "review.json": review,
    "response.json": respond,
    "verification_report.json": verify,
}


def following(script: Script | None = None) -> Agent:
    """An agent that works as Oz's does. Without a script, the result that the prompt asks for picks one."""

    async def agent(task: Task) -> Files:
        name = next(name for name in SCRIPTS if f"`{name}`" in task.prompt)
        async with checked_out(task.prompt) as checkout:
            result = await (script or SCRIPTS[name])(task, checkout.shell)
            return {**await checkout.hand_in(), name: json.dumps(result).encode()}

    return agent


perform = following()
