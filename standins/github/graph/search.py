"""Issue search: qualifiers, words that must all occur, and OR between alternatives."""

import re
import time
from dataclasses import dataclass, field

from standins.github.access import Actor
from standins.github.graph.connections import TypedError
from standins.github.model import Issue, Pull, Repo, timestamp
from standins.github.world import World

MAX_OPERATORS = 5
MAX_CHARACTERS = 256
OPERATORS = ("AND", "OR", "NOT")
QUALIFIERS = ("repo", "is", "type", "state", "in", "label", "author", "sort")
TOKEN = re.compile(r'[^\s"]*"[^"]*"|\S+')
TITLE_WEIGHT = 3


@dataclass
class Search:
    qualifiers: dict[str, list[str]] = field(default_factory=lambda: {name: [] for name in QUALIFIERS})
    alternatives: list[list[str]] = field(default_factory=lambda: [[]])
    excluded: list[str] = field(default_factory=list)


def search_issues(world: World, actor: Actor, query: str) -> list[Issue]:
    """Best match first."""
    search = _parse(query)
    named = search.qualifiers["repo"]
    repos = [
        repo for name, repo in world.repos.items() if (not named or name in named) and actor.can_see(repo)
    ]
    scores = {
        issue: _score(search, issue)
        for repo in repos
        for issue in _indexed(repo)
        if _qualifies(search, issue)
    }
    return sorted((issue for issue in scores if scores[issue]), key=lambda issue: (-scores[issue], -issue.id))


def _parse(query: str) -> Search:
    search = Search()
    operators, text, negated = 0, [], False
    for token in TOKEN.findall(query):
        name, _, value = token.partition(":")
        if token in OPERATORS:
            operators += 1
            negated = token == "NOT"
            if token == "OR":
                search.alternatives.append([])
        elif value and name in QUALIFIERS:
            search.qualifiers[name].append(value.strip('"').lower())
        elif (phrase := _words(token)).strip():
            text.append(token)
            (search.excluded if negated else search.alternatives[-1]).append(phrase)
            negated = False
    if operators > MAX_OPERATORS:
        raise TypedError("UNPROCESSABLE", "More than five AND / OR / NOT operators were used.")
    if len(" ".join(text)) > MAX_CHARACTERS:
        raise TypedError("UNPROCESSABLE", "The search is longer than 256 characters.")
    return search


def _words(text: str) -> str:
    """Padded with spaces, so that `in` finds only whole words."""
    return " " + " ".join(re.findall(r"\w+", text.lower())) + " "


def _indexed(repo: Repo) -> list[Issue]:
    newest = timestamp(time.time() - repo.search_lag_seconds)
    return [issue for issue in repo.issues.values() if issue.created_at <= newest]


def _qualifies(search: Search, issue: Issue) -> bool:
    facts = {issue.state, "pr" if isinstance(issue, Pull) else "issue"}
    if isinstance(issue, Pull):
        facts.add("merged" if issue.merged else "unmerged")
    wanted = search.qualifiers
    return (
        facts.issuperset(wanted["is"] + wanted["type"] + wanted["state"])
        and {label.name.lower() for label in issue.labels}.issuperset(wanted["label"])
        and (not wanted["author"] or issue.author.login.lower() in wanted["author"])
    )


def _score(search: Search, issue: Issue) -> int:
    alternatives = [terms for terms in search.alternatives if terms]
    places = ",".join(search.qualifiers["in"]) or "title,body,comments"
    title = _words(issue.title) if "title" in places else ""
    rest = _words(issue.body) if "body" in places else ""
    if "comments" in places:
        rest += "".join(_words(comment.body) for comment in issue.comments)
    if any(term in title + rest for term in search.excluded):
        return 0
    if not alternatives:
        return 1
    weights = [[TITLE_WEIGHT * (term in title) + (term in rest) for term in terms] for terms in alternatives]
    return sum(sum(found) for found in weights if all(found))
