"""The scripted agent's triage: keywords pick the labels, and shared title words find duplicates."""

import json
import re
from typing import Any

from standins.agent.task import Shell, Task

_KINDS = {
    "bug": r"crash|error|fail|broken|wrong|bug|exception|traceback|hang|n[o']t work",
    "documentation": r"\bdocs?\b|readme|typo|documentation",
}
_ENOUGH_WORDS = 12
_SAME_TITLE = 0.7


async def triage(task: Task, _shell: Shell) -> dict[str, object]:
    issue = json.loads(task.attachments["issue.json"])
    trigger = issue["triggering_comment"]
    if trigger and "@" in trigger["body"] and "?" in trigger["body"]:
        return {
            "comment_type": "response",
            "response_body": f"Scripted answer: issue #{issue['number']} is {issue['state']}, "
            f"with the labels: {', '.join(issue['labels']) or 'none'}.",
            "details": "The scripted agent reads the issue's state and nothing else.",
        }

    replies = [each["body"] for each in [*issue["comments"], trigger] if each and each["by_the_author"]]
    report = "\n".join([issue["title"], issue["body"], *replies])
    kind = next(
        (kind for kind, signs in _KINDS.items() if re.search(signs, report, re.IGNORECASE)), "enhancement"
    )
    is_thin = kind != "documentation" and len(report.split()) < _ENOUGH_WORDS and not replies
    level = "unknown" if is_thin else "high"
    question = {"question": "What did you run, and what happened?", "reasoning": "The report has no steps."}
    return {
        "summary": f"Scripted triage: by its keywords, this issue is labelled `{kind}`.",
        "labels": [kind, *([f"repro:{level}"] if kind == "bug" else [])],
        "follow_up_questions": [question] if is_thin else [],
        "duplicate_of": _duplicates(issue["title"], json.loads(task.attachments["earlier_issues.json"])),
        "reproducibility": {"level": level, "reasoning": f"The report has {len(report.split())} words."},
        "root_cause": {"relevant_files": re.findall(r"\b[\w-]{1,50}/[\w/-]{1,100}\.\w{1,4}\b", report)[:3]},
    }


def _duplicates(title: str, earlier: list[dict[str, Any]]) -> list[dict[str, object]]:
    words = _words(title)
    return [
        {"issue_number": other["number"], "similarity_reason": "The titles share nearly all their words."}
        for other in earlier
        if len(words & _words(other["title"])) > _SAME_TITLE * len(words | _words(other["title"]))
    ]


def _words(text: str) -> set[str]:
    return set(re.findall(r"\w+", text.lower()))
