import json

import pytest

from domain.effects import CheckRun, DismissReview, PostReview, RequestReviewer
from domain.people import Actor
from domain.reviewers import choose_reviewer
from domain.roles.definition import InvalidResultError
from domain.roles.review import REVIEW
from tests.domain.builders import (
    APP,
    AUTHOR,
    HEAD,
    MAINTAINER,
    OTHER_BOT,
    changed,
    changes,
    closes,
    posted_review,
    review_config,
    review_facts,
    table,
)

OWNERS = ".github/STAKEHOLDERS"
BLOCKING = review_config(blocking=True) | {OWNERS: "* @owner"}
FINDING = {"path": "src/app.py", "line": 2, "severity": "nit", "body": "Wrong."}
MEMBER = {"context": {"author_trusted": True}}
SPEC_ONLY = {"context": {"changes": changes(changed("specs/GH1/tech.md"))}}


def plan(verdict="APPROVE", comments=(), body="Fine.", **fields):
    result = REVIEW.parse(json.dumps({"verdict": verdict, "body": body, "comments": list(comments)}))
    return REVIEW.plan(result, review_facts(**fields))


def only(kind, effects):
    return [effect for effect in effects if isinstance(effect, kind)]


@table(
    ("text", "cause"),
    {
        "empty": ("", "Invalid JSON"),
        "no verdict": ('{"body": "a"}', "`verdict`"),
        "null verdict": ('{"verdict": null, "body": "a"}', "`verdict`"),
        "unknown verdict": ('{"verdict": "LGTM", "body": "a"}', "`verdict`"),
        "blank body": ('{"verdict": "APPROVE", "body": " "}', "`body`"),
        "bad finding": ('{"verdict": "APPROVE", "body": "a", "comments": [{}]}', "`comments.0.path`"),
    },
)
def test_a_bad_result_is_a_failure_and_never_an_approval(text, cause):
    with pytest.raises(InvalidResultError, match=f"review.json.*{cause}"):
        REVIEW.parse(text)


def test_other_case_nulls_and_the_older_name_for_the_body_are_accepted():
    findings = [FINDING | {"severity": "NIT", "side": "left"}, FINDING | {"side": None, "line": "3"}]
    result = REVIEW.parse(json.dumps({"verdict": "reject ", "summary": "No.", "comments": findings}))
    assert (result.verdict, result.body) == ("REJECT", "No.")
    assert [(each.side, each.line) for each in result.comments] == [("LEFT", 2), ("RIGHT", 3)]


@table(
    ("author", "blocks", "asks_a_person"),
    {
        "member": (MEMBER, False, False),
        "outsider": ({}, True, True),
        "outsider's spec": (SPEC_ONLY, False, True),
        "outsider's draft": ({"pull_fields": {"draft": True}}, True, False),
        "the App": ({"author": APP}, False, True),
        "another bot": ({"author": OTHER_BOT}, False, False),
    },
)
def test_the_verdict_table(author, blocks, asks_a_person):
    rejected, approved = (plan(verdict, files=BLOCKING, **author) for verdict in ("REJECT", "APPROVE"))
    assert [effect.blocking for effect in only(PostReview, rejected + approved)] == [blocks, False]
    assert only(RequestReviewer, rejected) == []
    assert only(RequestReviewer, approved) == ([RequestReviewer(owner="owner")] if asks_a_person else [])


def test_blocking_is_opt_in_and_asking_a_person_is_opt_out():
    assert not plan("REJECT")[0].blocking
    assert not only(RequestReviewer, plan(files=BLOCKING | review_config(request_reviewer=False)))


@table(
    ("verdict", "comments", "files", "expected"),
    {
        "clean": ("APPROVE", [], {}, ("success", "Approve")),
        "nits": ("APPROVE", [FINDING], {}, ("success", "Approve with nits")),
        "rejected": ("REJECT", [], {}, ("neutral", "Request changes")),
        "opted in": ("REJECT", [], review_config(failing_check=True), ("failure", "Request changes")),
        "critical": ("APPROVE", [FINDING | {"severity": "critical"}], {}, ("neutral", "Request changes")),
    },
)
def test_the_check_run_carries_the_verdict_on_the_reviewed_commit(verdict, comments, files, expected):
    effects = plan(verdict, comments, files=files)
    [check] = only(CheckRun, effects)
    assert (check.conclusion, check.title) == expected
    assert check.commit == effects[0].commit == HEAD


@table(
    ("verdict", "files", "withdrawn"),
    {
        "fixed": ("APPROVE", BLOCKING, [1]),
        "still blocked": ("REJECT", BLOCKING, []),
        "blocking turned off": ("REJECT", {}, [1]),
    },
)
def test_only_our_own_blocking_review_is_withdrawn(verdict, files, withdrawn):
    reviews = [
        posted_review(APP),
        posted_review(APP, "COMMENTED", 2),
        posted_review(MAINTAINER, number=3),
        posted_review(OTHER_BOT, number=4),
    ]
    effects = plan(verdict, files=files, pull_fields={"reviews": reviews})
    assert [effect.review_id for effect in only(DismissReview, effects)] == withdrawn


def test_a_finding_is_inline_or_in_the_body_and_the_fallback_has_both():
    review = plan(comments=[FINDING, FINDING | {"line": 99, "body": "Far."}])[0]
    assert [each.body for each in review.comments] == ["🧹 [NIT] Wrong."]
    assert ("Far." in review.body, "Wrong." in review.body) == (True, False)
    assert ("Far." in review.body_alone, "Wrong." in review.body_alone) == (True, True)


def test_unread_files_are_listed_with_the_generated_ones_last():
    files = [*(changed(f"{n}/yarn.lock") for n in range(150)), changed("z.py", None, changes=9)]
    body = plan(context={"changes": changes(*files, total=200)})[0].body
    assert "<summary>200 files not read</summary>\n\n- `z.py`: GitHub gives no diff" in body
    assert "- and 100 more" in body


@table("filler", {"prose": "word ", "JSON escapes": '"\\', "wide characters": "😀"})
def test_the_largest_plan_fits_in_a_workflows_history(filler):
    path = "folder/" * 500 + "a.py"
    text = filler * (9_000 // len(filler))
    findings = [FINDING | {"path": path, "body": f"{n} {text[: 9_000 if n % 2 else 9]}"} for n in range(100)]
    effects = plan("REJECT", findings, text * 30, context={"changes": changes(changed(path))})
    assert sum(len(effect.model_dump_json().encode()) for effect in effects) < 256_000


@table(
    ("situation", "skills"),
    {
        "code": ({}, ("review-pr", "security-review-pr")),
        "spec": (SPEC_ONLY, ("review-spec", "security-review-spec")),
    },
)
def test_each_kind_of_review_has_its_security_pass(situation, skills):
    assert REVIEW.brief(review_facts(**situation)).skills[:2] == skills


UNFIT = [AUTHOR, OTHER_BOT, Actor(login="oz-agent")]


@table(
    ("rules", "fields", "chosen"),
    {
        "somebody was asked": ("* @owner", {"pull_fields": {"requested_reviewers": [MAINTAINER]}}, None),
        "only we were asked": ("* @owner", {"pull_fields": {"requested_reviewers": UNFIT[2:]}}, "owner"),
        "an assignee": ("* @owner", {"assignees": [*UNFIT, MAINTAINER]}, "maintainer"),
        "the issue's assignee": (
            "* @owner",
            {"pull_fields": {"closes": [closes(1, assignees=[MAINTAINER])]}},
            "maintainer",
        ),
        "not another repository's": (
            "* @owner",
            {"pull_fields": {"closes": [closes(1, repo_id=9, assignees=[MAINTAINER])]}},
            "owner",
        ),
        "the last matching rule": ("* @owner\nsrc/ @org/team\ndocs/ @writer", {}, "org/team"),
        "never the author": ("docs/ @writer\n* @owner\nsrc/ @Author", {}, "owner"),
        "any owner at all": ("docs/ @writer", {}, "writer"),
        "not twice": ("* @maintainer", {"pull_fields": {"reviews": [posted_review(MAINTAINER)]}}, None),
        "nobody": ("* @author", {}, None),
    },
)
def test_who_is_asked_to_review(rules, fields, chosen):
    assert choose_reviewer(review_facts(files={OWNERS: rules}, **fields)) == chosen
