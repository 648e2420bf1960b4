"""The scripted agent's verification. It knows one way to test, and says so of any other."""

import re

from standins.agent.task import Shell, Task

_PROCEDURE = re.compile(r"^# Procedure: (.*)$", re.MULTILINE)
_TESTS = "python3 -m unittest discover tests"


async def verify(task: Task, shell: Shell) -> dict[str, object]:
    _, *parts = _PROCEDURE.split(task.attachments.get("guidance.md", b"").decode())
    skills = [
        {"name": name, **await _follow(text, shell)}
        for name, text in zip(parts[::2], parts[1::2], strict=True)
    ]
    return {"summary": f"Scripted verification. Procedures given: {len(skills)}.", "skills": skills}


async def _follow(instructions: str, shell: Shell) -> dict[str, object]:
    if "unittest" not in instructions:
        return {"status": "untested", "summary": "The scripted agent can only run `unittest`."}
    status, output = await shell(_TESTS)
    return {
        "status": "failed" if status else "passed",
        "summary": f"The unit tests ended with status {status}.",
        "evidence": [{"action": _TESTS, "observed": output}],
    }
