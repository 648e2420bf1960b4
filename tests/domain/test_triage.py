import json

import pytest

from domain.comments import Result, ResultKind, render_result
from domain.effects import ChangeLabels, ShowResult
from domain.events import Trigger
from domain.prompts import assignment, local_prompt, oz_prompt
from domain.roles.definition import InvalidResultError
from domain.roles.triage import TRIAGE
from tests.domain.builders import OTHER_BOT, OUTSIDER, comment, earlier_issue, facts, request, table
from tests.domain.rendering import Rendered

SHORTLIST = [
    earlier_issue(1),
    earlier_issue(2, "CLOSED", "COMPLETED"),
    earlier_issue(3, "CLOSED", "NOT_PLANNED"),
    earlier_issue(7),
    earlier_issue(8),
]


def plan(files=None, **fields):
    given = facts(repository_labels=["bug", "duplicate"], context={"shortlist": SHORTLIST}, files=files)
    return TRIAGE.plan(TRIAGE.parse(json.dumps({"summary": "A crash."} | fields)), given)


def outcome(**fields):
    labels, shown = plan(**fields)
    return [label.name for label in labels.add], shown.result


@table(
    ("text", "cause"),
    {
        "empty": ("", "Invalid JSON"),
        "prose": ("All done!", "Invalid JSON"),
        "cut short": ('{"summary": "A', "Invalid JSON"),
        "null": ("null", "object"),
        "a list": ("[]", "object"),
        "nothing said": ("{}", "needs a `summary`"),
        "blank": ('{"summary": " "}', "needs a `summary`"),
        "a response without one": ('{"comment_type": "response", "summary": "a"}', "needs a `response_body`"),
        "wrong type": ('{"summary": "a", "labels": "bug"}', "`labels`"),
    },
)
def test_a_bad_result_fails_with_its_cause(text, cause):
    with pytest.raises(InvalidResultError, match=f"triage_result.json.*{cause}"):
        TRIAGE.parse(text)


def test_nulls_other_case_and_unknown_fields_are_taken_in_stride():
    nulls = dict.fromkeys(["labels", "statements", "follow_up_questions", "duplicate_of", "root_cause"])
    labels, result = outcome(**nulls, comment_type=" Triage", reproducibility={"level": "HIGH"}, extra=1)
    assert (labels, result.kind) == (["triaged"], ResultKind.REPORT)
    assert "Reproducibility: high" in result.text


def test_labels_come_before_the_comment_that_invites_a_reply():
    assert [type(effect) for effect in plan(follow_up_questions=["Which?"])] == [ChangeLabels, ShowResult]


def test_questions_are_distinct_numbered_and_at_most_five():
    asked = ["Which\nversion?", {"question": "which version?"}, " ", *(f"Q{n}?" for n in range(9))]
    labels, result = outcome(follow_up_questions=asked)
    assert (labels, result.kind) == (["needs-info"], ResultKind.QUESTIONS)
    assert "version?\n2. Q0?\n3. Q1?\n4. Q2?\n5. Q3?\n\n" in result.text


def test_an_answer_changes_no_labels():
    [shown] = plan(comment_type="response", response_body="Yes.", details="Because.", labels=["bug"])
    assert shown.result.kind is ResultKind.ANSWER
    assert Rendered(shown.result.text).text.split() == ["Yes.", "Reasoning", "Because."]


def test_a_duplicate_of_an_open_issue_gets_no_questions():
    labels, result = outcome(duplicate_of=[{"issue_number": 1}] * 2, follow_up_questions=["Which?"])
    assert (labels, result.kind) == (["triaged", "duplicate"], ResultKind.REPORT)
    assert result.text == "A crash.\n\n**This looks like a duplicate of #1.**"


@table(("number", "words"), {"fixed": (2, "possible regression"), "declined": (3, "without a fix")})
def test_a_closed_match_is_no_duplicate(number, words):
    labels, result = outcome(duplicate_of=[{"issue_number": number}])
    assert labels == ["triaged"]
    assert words in result.text


@table("number", {"itself": 7, "newer": 8, "not offered": 5})
def test_only_an_older_issue_that_we_offered_can_be_the_original(number):
    assert outcome(duplicate_of=[{"issue_number": number}]) == outcome()


def test_owners_are_named_without_being_notified_and_a_broken_file_is_reported():
    files = {".github/STAKEHOLDERS": "src/ @owner\ndocs/ nobody"}
    page = Rendered(outcome(files=files, root_cause={"relevant_files": ["./src/a.py"]})[1].text)
    assert "./src/a.py, looked after by @owner" in page.text
    assert ".github/STAKEHOLDERS, line 2" in page.text
    assert page.mentions == []


def test_every_field_passes_the_gate():
    bad = "` @someone <img src=x> <!-- x --> ghp_" + "Ab1" * 12
    _, result = outcome(
        **dict.fromkeys(["summary", "statements", "issue_body"], bad),
        follow_up_questions=[{"question": bad, "reasoning": bad}],
        duplicate_of=[{"issue_number": 2, "similarity_reason": bad}],
        reproducibility={"reasoning": bad},
        root_cause={"summary": bad, "relevant_files": [bad, ""]},
    )
    page = Rendered(result.text)
    assert (page.mentions, page.hidden, page.foreign_tags) == ([], [], ["details", "summary"])
    assert result.text.count("[redacted]") == 9


def test_what_people_wrote_is_attached_and_never_in_the_prompt():
    ours = render_result(request(), Result(kind=ResultKind.QUESTIONS, text="Which?"), None, None)
    comments = [comment(ours), comment("noise", OTHER_BOT, 2), comment("UNTRUSTED", OUTSIDER, 3)]
    given = facts(request(trigger=Trigger.MENTION), title="UNTRUSTED", body="UNTRUSTED", comments=comments)
    work = assignment(given, None, lambda name: name)
    issue = json.loads(work.attachments["issue.json"])
    assert "UNTRUSTED" not in oz_prompt(work, resumed=False) + local_prompt(work, "/files", resumed=False)
    assert [each["body"] for each in issue["comments"]] == ["Which?", "UNTRUSTED"]
    assert issue["triggering_comment"]["by_a_maintainer"] is False
