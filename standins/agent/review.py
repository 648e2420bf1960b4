"""The scripted agent's review: a few patterns over the added lines."""

import json
import re
from collections.abc import Iterator

from standins.agent.task import Shell, Task

_HEADER = re.compile(r'=== ("(?:\\.|[^"])*")')
_ADDED = re.compile(r"\[NEW:(\d+)\] \+(.*)", re.DOTALL)


async def review(task: Task, _shell: Shell) -> dict[str, object]:
    added = list(_added_lines(task.attachments["pr_diff.txt"].decode()))
    findings = [
        {"path": path, "line": line, **finding} for path, line, code in added if (finding := _fault(code))
    ][:20]
    verdict = "REJECT" if findings else "APPROVE"
    if added and not findings:
        path, line, _ = added[0]
        note = "Scripted finding: this is the first added line. Check that a test covers it."
        findings = [{"path": path, "line": line, "severity": "suggestion", "body": note}]
    spec = " A spec was attached." if "spec_context.md" in task.attachments else ""
    files = len({path for path, _, _ in added})
    body = f"Scripted review. Added lines: {len(added)}; files that have any: {files}.{spec}"
    return {"verdict": verdict, "body": body, "comments": findings}


def _added_lines(diff: str) -> Iterator[tuple[str, int, str]]:
    path = ""
    for line in diff.split("\n"):
        if header := _HEADER.match(line):
            path = json.loads(header[1])
        elif added := _ADDED.match(line):
            yield path, int(added[1]), added[2]


def _fault(code: str) -> dict[str, object] | None:
    if re.search(r"\beval\(", code):
        return {"severity": "critical", "body": "Scripted finding: `eval` runs its input as code."}
    if code.strip() == "except:":
        return {
            "severity": "important",
            "body": "Scripted finding: a bare `except` also swallows `KeyboardInterrupt`.",
            "suggestion": code.replace("except:", "except Exception:"),
        }
    return None
