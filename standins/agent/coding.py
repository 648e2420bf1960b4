"""The scripted agent's specs, implementations and responses. The edits are real; the thinking is not."""

import json
import re
from shlex import quote
from typing import Any

from standins.agent.task import Shell, Task

_SUGGESTION = re.compile(r"```suggestion\n(.*?)\n```", re.DOTALL)
_ASKS_FOR_A_CHANGE = re.compile(r"\b(?:add|address|apply|change|fix|remove|rename|update)\b", re.IGNORECASE)
# The bare `except` is there for the scripted review to find.
_CODE = '''

def {name}(prices):
    """Scripted work from {basis}: {title}"""
    try:
        return sum(prices) / len(prices)
    except:
        return 0
'''


async def write_spec(task: Task, shell: Shell) -> dict[str, object]:
    issue = json.loads(task.attachments["issue.json"])
    folder = f"specs/GH{issue['number']}"
    request = (issue["triggering_comment"] or issue)["body"][:2000]
    await _append(
        shell, f"{folder}/product.md", f"# {issue['title']}\n\nScripted product spec.\n\n{request}\n"
    )
    await _append(shell, f"{folder}/tech.md", "# Plan\n\nScripted technical spec: add one function.\n")
    return {"changed": True, "pr_title": issue["title"], "pr_summary": f"Scripted specs, in `{folder}/`."}


async def implement(task: Task, shell: Shell) -> dict[str, object]:
    issue = json.loads(task.attachments["issue.json"])
    path = f"scripted/issue_{issue['number']}.py"
    basis = "the spec" if "spec_context.md" in task.attachments else "the issue"
    _, earlier = await shell(f"cat {path} 2>/dev/null")
    name, title = f"attempt_{earlier.count('def ') + 1}", re.sub(r"\W+", " ", issue["title"])
    await _append(
        shell, path, _CODE.format(name=name, basis=basis, title=title).lstrip("" if earlier else "\n")
    )
    return {"changed": True, "pr_title": issue["title"], "pr_summary": f"Scripted implementation of {basis}."}


async def respond(task: Task, shell: Shell) -> dict[str, object]:
    pull = json.loads(task.attachments["pull_request.json"])
    threads = {each["thread_id"]: each for each in json.loads(task.attachments["review_threads.json"])}
    trigger = pull["triggering_comment"]
    replies, changed = [], False
    for asked in trigger.get("inline_comments", ()):
        thread, wants_change = threads[asked["thread_id"]], _wants_change(asked["body"])
        if wants_change:
            await _mend(shell, thread)
        changed |= wants_change
        body = (
            "Scripted fix: changed this file."
            if wants_change
            else f"Scripted answer: this is line {thread['line']}."
        )
        replies.append({"thread_id": asked["thread_id"], "body": body, "resolved": wants_change})

    answer = ""
    if "@" in trigger["body"] and _wants_change(trigger["body"]):
        await _append(
            shell, "NOTES.md", f"- Scripted change for: {' '.join(trigger['body'].split())[:200]}\n"
        )
        changed, answer = True, "Scripted fix: noted the request in `NOTES.md`."
    elif "@" in trigger["body"] or not replies:
        answer = f"Scripted answer: pull request #{pull['number']} has {len(threads)} open review threads."
    return {
        "changed": changed,
        "answer": answer,
        "replies": replies,
        "commit_title": "fix: address the review",
    }


def _wants_change(body: str) -> bool:
    return "?" not in body or bool(
        _ASKS_FOR_A_CHANGE.search(body) and re.search(r"(?i)\b(?:please|you)\b", body)
    )


async def _mend(shell: Shell, thread: dict[str, Any]) -> None:
    path, suggested = quote(thread["path"]), _SUGGESTION.search(thread["comments"][0]["body"])
    if not (suggested and thread["line"]):
        await _append(shell, thread["path"], f"# Scripted change for thread {thread['thread_id']}\n")
        return
    line = thread["line"]
    lines = f"head -n {line - 1} {path}; printf '%s\\n' {quote(suggested[1])}; tail -n +{line + 1} {path}"
    await shell(f"mended=$({lines}) && printf '%s\\n' \"$mended\" > {path}")


async def _append(shell: Shell, path: str, text: str) -> None:
    folder = path.rpartition("/")[0] or "."
    status, output = await shell(f"mkdir -p -- {quote(folder)} && printf %s {quote(text)} >> {quote(path)}")
    if status:
        raise RuntimeError(output)
