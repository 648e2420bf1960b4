"""Earlier issues that a new one may duplicate. The agent has no token, so it cannot search for itself."""

import re
import sqlite3
from contextlib import closing

from activities.github import documents
from activities.github.client import RepositoryClient
from activities.github.shapes import without_connections
from domain.facts import EarlierIssue, Thread

_SHORTLIST = 20
_BODY_CHARACTERS = 3_000
# GitHub's search takes five operators and 256 characters.
_SEARCH_WORDS = 6
_WORD = re.compile(r"[^\W_]{2,24}")
_COMMON = re.compile(
    "a[nst]|and|are|after|be|bug|but|by|can|cannot|could|do|does|doesn|error|feature|for|from|has|have|how|i[fnst]"
    "|issue|no|not|o[fnr]|request|should|that|the|this|to|using|was|when|while|why|with|work|working|would"
)


async def read_shortlist(github: RepositoryClient, issue: Thread) -> list[EarlierIssue]:
    words = dict.fromkeys(word for word in _WORD.findall(issue.title.lower()) if not _COMMON.fullmatch(word))
    keywords = sorted(words, key=len, reverse=True)[:_SEARCH_WORDS]
    scope = f"repo:{github.subject.repo} is:issue"
    # Search lags behind, so the newest issues are listed as well.
    reply = without_connections(
        await github.query(
            documents.SIMILAR_ISSUES,
            any=f"{scope} {' OR '.join(keywords)}",
            all=f"{scope} {' '.join(keywords[:3])}",
            search=bool(keywords),
        )
    )
    found = {
        node["number"]: EarlierIssue.model_validate({**node, "body": node["body"][:_BODY_CHARACTERS]})
        for node in [*reply.get("any", ()), *reply.get("all", ()), *reply["repository"]["issues"]]
        if node["number"] < issue.number and node["repository"]["databaseId"] == github.subject.repo_id
    }
    ranked = dict.fromkeys([*_by_similarity(issue, list(found.values())), *found])
    return [found[number] for number in ranked][:_SHORTLIST]


def _by_similarity(issue: Thread, candidates: list[EarlierIssue]) -> list[int]:
    words = dict.fromkeys(_WORD.findall(f"{issue.title} {issue.body[:_BODY_CHARACTERS]}".lower()))
    if not words:
        return []
    with closing(sqlite3.connect(":memory:")) as index:
        index.execute("CREATE VIRTUAL TABLE issues USING fts5(title, body, tokenize=porter)")
        index.executemany(
            "INSERT INTO issues (rowid, title, body) VALUES (?, ?, ?)",
            [(each.number, each.title, each.body) for each in candidates],
        )
        rows = index.execute(
            "SELECT rowid FROM issues WHERE issues MATCH ? ORDER BY bm25(issues, 3, 1)",
            [" OR ".join(f'"{word}"' for word in words)],
        )
        return [number for (number,) in rows]
