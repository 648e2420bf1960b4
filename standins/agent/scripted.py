"""A scripted agent. It calls no model: fixed rules turn the attachments that it is given into a result."""

import json
from collections.abc import Callable

from standins.agent.review import review
from standins.agent.task import Files, Task
from standins.agent.triage import triage

_SCRIPTS: dict[str, Callable[[Task], dict[str, object]]] = {
    "triage_result.json": triage,
    "review.json": review,
}


async def perform(task: Task) -> Files:
    """Like a real agent, it learns from the prompt which file to write."""
    return {
        name: json.dumps(script(task)).encode()
        for name, script in _SCRIPTS.items()
        if f"`{name}`" in task.prompt
    }
