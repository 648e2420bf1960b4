from types import SimpleNamespace

import pytest

from domain.commits import commit_message, conventional, without_closing
from domain.names import Names
from domain.people import GHOST, Actor
from domain.repository.config import Config

MAINTAINER = Actor(login="maintainer", id=42)


def message(subject, body="", sender=MAINTAINER, sign_off=False):
    facts = SimpleNamespace(
        request=SimpleNamespace(sender=sender, run_id="run-1"),
        names=Names(app_slug="app"),
        thread=SimpleNamespace(number=7),
        files=SimpleNamespace(config=Config(version=1, commits={"sign_off": sign_off})),
        snapshot=SimpleNamespace(repository=SimpleNamespace(wants_sign_off=False)),
    )
    return commit_message(facts, subject, body)


@pytest.mark.parametrize(
    ("title", "labels", "expected"),
    [
        ("Guard it", [], "feat: Guard it"),
        ("Guard it", ["triaged", "Bug", "documentation"], "fix: Guard it"),
        ("Guard it", ["performance"], "perf: Guard it"),
        ("refactor(ui)!: guard it", ["bug"], "refactor(ui)!: guard it"),
        ("Fix: guard it", ["bug"], "fix: guard it"),
        ("Guard\n  List<int>", [], "feat: Guard List<int>"),
        (" ", [], "feat: update"),
        ("#8 is back", ["bug"], "fix: see #8 is back"),
        ("fix: #8 is back", [], "fix: see #8 is back"),
        ("Fixes #8", [], "feat: see #8"),
        ("x" * 300, [], f"feat: {'x' * 113}…"),
    ],
)
def test_a_title_is_conventional_and_closes_nothing(title, labels, expected):
    assert conventional(title, labels) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Closes: #8", "see: #8"),
        ("**FIXED** acme/other#8", "**see** acme/other#8"),
        ("_Fixes_ #8", "_see_ #8"),
        ("resolves GH-8", "see GH-8"),
        ("Fixes <https://example.com/a/b/issues/8>", "see <https://example.com/a/b/issues/8>"),
        ("Fi\x01xes #8", "see #8"),
        ("A prefix #8 fixes the crash", "A prefix #8 fixes the crash"),
    ],
)
def test_closing_keywords_are_disarmed(text, expected):
    assert without_closing(text) == expected


def test_a_commit_credits_who_asked_and_does_not_cite_its_issue():
    assert message("fix: guard it (#7)", "Why.", sign_off=True).splitlines() == [
        "fix: guard it",
        "",
        "Why.",
        "",
        "Co-authored-by: maintainer <42+maintainer@users.noreply.github.com>",
        "Signed-off-by: app[bot] <app[bot]@users.noreply.github.com>",
        "Ozflow-Run: run-1",
    ]


@pytest.mark.parametrize("sender", [GHOST, Actor(login="automation[bot]")])
def test_only_a_person_is_a_co_author(sender):
    assert message("fix: guard it", sender=sender) == "fix: guard it\n\nOzflow-Run: run-1\n"


@pytest.mark.parametrize(
    ("subject", "body", "forbidden"),
    [
        ("Guard it [skip ci]", "", "[skip ci]"),
        ("Guard it", "[skip [skip ci]ci]", "[skip ci]"),
        ("Guard it", "[skip\x01 ci]", "[skip ci]"),
        ("Guard it [skip (#7) ci]", "", "[skip ci]"),
        ("Fix (#7) #8", "", "Fix #8"),
        ("Guard it", "Signed-off-by: maintainer <m@example.com>", "Signed-off-by"),
        ("Guard it", "Ozflow-Run: run-2", "run-2"),
    ],
)
def test_an_agent_cannot_instruct_github_through_a_commit(subject, body, forbidden):
    assert forbidden not in message(subject, body)
