import json

import pytest

from domain.events import Surface, Trigger
from domain.names import Names, TriggerLabels
from domain.payloads import Payload
from domain.routing import route
from tests.domain.builders import NAMES, table

TRIAGE, SPEC, IMPLEMENT = "triage-new-issues", "create-spec-from-issue", "create-implementation-from-issue"
REVIEW, VERIFY, RESPOND = "review-pull-request", "verify-pr-comment", "respond-to-pr-comment"
ANNOUNCE = "announce-ready-issue"
TO_SPEC, TO_IMPLEMENT = "ready-to-spec", "ready-to-implement"


def user(login):
    return login and {"login": login, "type": "Bot" if login.endswith("[bot]") else "User"}


def hook(name, action, *, labels=(), assignees=(), author="author", sender="maintainer", thread=None, **rest):
    fields = {
        "number": 7,
        "state": "open",
        "user": user(author),
        "labels": [{"name": each} for each in labels],
        "assignees": [user(each) for each in assignees],
    }
    return name, {
        "action": action,
        "installation": {"id": 1},
        "repository": {"id": 42, "full_name": "org/repo"},
        "sender": user(sender),
        "issue" if name.startswith("issue") else "pull_request": fields | (thread or {}),
        **rest,
    }


def issue(action, **fields):
    return hook("issues", action, **fields)


def pull(action, **fields):
    return hook("pull_request", action, **fields)


def assigned(login="oz-agent", **fields):
    return issue("assigned", assignee=user(login), **fields)


def labeled(name, on=issue, labels=(), **fields):
    return on("labeled", label={"name": name}, labels=[*labels, name], **fields)


def said(body, by="maintainer", name="issue_comment", action="created", key="comment", **fields):
    post = {"id": 100, "node_id": "IC_100", "body": body, "user": user(by)}
    return hook(name, action, sender=by, **{key: post}, **fields)


def said_on_pull(body, **fields):
    return said(body, thread={"pull_request": {"url": "u"}}, **fields)


def said_inline(body, **fields):
    return said(body, name="pull_request_review_comment", **fields)


def reviewed(body, action="submitted", **fields):
    return said(body, name="pull_request_review", action=action, key="review", **fields)


def routed(webhook, names=NAMES, delivery="d1"):
    name, payload = webhook
    return route(name, delivery, Payload.model_validate(payload), names)


@table(
    ("webhook", "workflow"),
    {
        "opened with auto-implement": (issue("opened", labels=["auto-implement"]), IMPLEMENT),
        "a bot's auto-implement": (issue("opened", labels=["auto-implement"], author="x[bot]"), IMPLEMENT),
        "opened by a bot, for admission to judge": (issue("opened", author="x[bot]"), TRIAGE),
        "opened": (issue("opened"), TRIAGE),
        "opened ready and triaged": (issue("opened", labels=[TO_IMPLEMENT, "triaged"]), TRIAGE),
        "opened by a deleted account": (issue("opened", author=None, sender=None), TRIAGE),
        "opened with nulls": (issue("opened", thread={"labels": None, "assignees": None}), TRIAGE),
        "opened with unknown fields": (issue("opened", novelty={"a": 1}), TRIAGE),
        "assigned with both labels": (assigned(labels=[TO_SPEC, TO_IMPLEMENT]), IMPLEMENT),
        "assigned to spec": (assigned(labels=[TO_SPEC]), SPEC),
        "ready to spec, unassigned": (labeled(TO_SPEC), ANNOUNCE),
        "ready to implement, another assigned": (labeled(TO_IMPLEMENT, assignees=["author"]), ANNOUNCE),
        "ready to implement, assigned": (labeled(TO_IMPLEMENT, assignees=["oz-agent"]), IMPLEMENT),
        "ready to spec, assigned": (labeled(TO_SPEC, assignees=["oz-agent"]), SPEC),
        "ready label in other case": (labeled("Ready-To-Spec", assignees=["Oz-Agent"]), SPEC),
        "ready label from another bot": (labeled(TO_SPEC, sender="x[bot]"), ANNOUNCE),
        "mention with both labels": (said("@oz-agent", labels=[TO_SPEC, TO_IMPLEMENT]), IMPLEMENT),
        "mention, ready to spec": (said("@oz-agent", labels=[TO_SPEC]), SPEC),
        "mention on an issue": (said("@oz-agent"), TRIAGE),
        "mention of the App's slug": (said("@ozflow"), TRIAGE),
        "mention on a closed issue": (said("@oz-agent", thread={"state": "closed"}), TRIAGE),
        "reporter's reply": (said("Linux", by="author", labels=["needs-info"]), TRIAGE),
        "comment: verify first": (said_on_pull("@oz-agent /oz-review /oz-verify"), VERIFY),
        "comment: then review": (said_on_pull("@oz-agent /oz-review"), REVIEW),
        "comment: then mention": (said_on_pull("@oz-agent"), RESPOND),
        "inline: review first": (said_inline("@oz-agent /oz-verify /oz-review"), REVIEW),
        "inline: then verify": (said_inline("@oz-agent /oz-verify"), VERIFY),
        "inline: then mention": (said_inline("@oz-agent"), RESPOND),
        "review with a mention": (reviewed("@oz-agent"), RESPOND),
        "edited review with a mention": (reviewed("@oz-agent", "edited"), RESPOND),
        "review with a command": (reviewed("/OZ-REVIEW.\r\n"), REVIEW),
        "pull request closed": (pull("closed", thread={"state": "closed"}), "cancel-review-runs"),
        "pull request opened": (pull("opened"), REVIEW),
        "pull request reopened": (pull("reopened"), REVIEW),
        "a bot's pull request": (pull("opened", author="x[bot]", sender="x[bot]"), REVIEW),
        "our pull request": (pull("opened", author="ozflow[bot]", sender="ozflow[bot]"), REVIEW),
        "ready for review": (pull("ready_for_review"), REVIEW),
        "review requested": (pull("review_requested", requested_reviewer=user("oz-agent")), REVIEW),
        "review label on a draft": (labeled("oz-review", pull, thread={"draft": True}), REVIEW),
        "plan approved": (labeled("plan-approved", pull), "plan-approved"),
    },
)
def test_these_name_a_workflow(webhook, workflow):
    assert routed(webhook).workflow == workflow


@table(
    ("webhook", "reason"),
    {
        "an issue that is a pull request": (issue("opened", thread={"pull_request": {}}), "is a pull"),
        "our own issue": (issue("opened", author="ozflow[bot]", labels=["auto-implement"]), "ourselves"),
        "another assignee": (assigned("author", labels=[TO_SPEC]), "not oz-agent"),
        "a null assignee": (assigned(None, labels=[TO_SPEC]), "not oz-agent"),
        "self-assignment": (assigned(labels=[TO_SPEC], sender="oz-agent"), "a bot"),
        "a bot's assignment": (assigned(labels=[TO_SPEC], sender="x[bot]"), "a bot"),
        "another label on a ready issue": (labeled("bug", labels=[TO_SPEC]), "starts nothing"),
        "auto-implement added later": (labeled("auto-implement"), "starts nothing"),
        "a null label": (issue("labeled", label=None), "starts nothing"),
        "our own issue label": (labeled(TO_IMPLEMENT, sender="ozflow[bot]"), "ourselves"),
        **{
            f"issue {action}": (issue(action), "starts nothing")
            for action in ("edited", "reopened", "unlabeled", "teleported", None)
        },
        "edited comment": (said("@oz-agent", action="edited"), "only new"),
        "deleted inline comment": (said_inline("@oz-agent", action="deleted"), "only new"),
        "dismissed review": (reviewed("@oz-agent", "dismissed"), "only new"),
        "our own comment": (said("@oz-agent", by="ozflow[bot]"), "ourselves"),
        "the handle's own comment": (said("@oz-agent", by="oz-agent"), "ourselves"),
        "a bot's comment": (said("@oz-agent", by="x[bot]"), "a bot"),
        "a bot's inline comment": (said_inline("/oz-review", by="x[bot]"), "a bot"),
        "a bot's review": (reviewed("@oz-agent", by="x[bot]"), "a bot"),
        "a null body": (reviewed(None), "no command"),
        "no comment at all": (hook("issue_comment", "created"), "no comment"),
        "a bystander on needs-info": (said("Same here", labels=["needs-info"]), "no command"),
        "the reporter without needs-info": (said("Linux", by="author"), "no command"),
        "one ghost on another's issue": (
            said("x", by=None, author=None, labels=["needs-info"]),
            "no command",
        ),
        "needs-info on a pull request": (said_on_pull("x", by="author", labels=["needs-info"]), "no command"),
        "a closed pull request": (labeled("oz-review", pull, thread={"state": "closed"}), "not open"),
        "a draft opened": (pull("opened", thread={"draft": True}), "draft"),
        "a draft reopened": (pull("reopened", thread={"draft": True}), "draft"),
        "another reviewer": (pull("review_requested", requested_reviewer=user("author")), "starts nothing"),
        "a team as reviewer": (pull("review_requested", requested_team={"slug": "core"}), "starts nothing"),
        "another pull request label": (labeled("bug", pull, labels=["oz-review"]), "starts nothing"),
        "our own pull request label": (labeled("oz-review", pull, sender="ozflow[bot]"), "ourselves"),
        **{
            f"pull request {action}": (pull(action), "starts nothing")
            for action in ("edited", "converted_to_draft", "teleported")
        },
        "an unknown event": (hook("star", "created"), "starts nothing"),
        "an empty payload": (("issues", {}), "no issue"),
        "no installation": (issue("opened", installation=None), "no installation"),
    },
)
def test_these_are_ignored_with_a_reason(webhook, reason):
    answer = routed(webhook)
    assert (answer.event, answer.workflow) == (None, None)
    assert reason in answer.reason


def test_a_command_on_an_issue_is_passed_on_to_be_explained():
    answer = routed(said("/oz-review"))
    assert (answer.workflow, answer.event.trigger) == (None, Trigger.COMMAND)


def test_an_assignment_without_a_ready_label_is_passed_on_to_be_explained():
    answer = routed(assigned())
    assert (answer.workflow, answer.event.trigger) == (None, Trigger.ASSIGNMENT)


def test_a_push_and_a_closed_issue_are_reported_but_start_nothing():
    push, closing = routed(pull("synchronize", before="old")), routed(issue("closed"))
    assert (push.workflow, push.event.trigger, push.event.left_head) == (None, Trigger.PUSH, "old")
    assert (closing.workflow, closing.event.trigger) == (None, Trigger.CLOSED)


@table(
    ("webhook", "workflow_id", "surface"),
    {
        "issue": (said("@oz-agent secret"), "issue-42-7", Surface.CONVERSATION),
        "pull request": (said_on_pull("@oz-agent secret"), "pr-42-7", Surface.CONVERSATION),
        "inline": (said_inline("@oz-agent secret"), "pr-42-7", Surface.INLINE),
        "review": (reviewed("@oz-agent secret"), "pr-42-7", Surface.REVIEW),
    },
)
def test_a_request_carries_ids_and_no_body(webhook, workflow_id, surface):
    event = routed(webhook).event
    assert (event.subject.workflow_id, event.source.surface, event.source.id) == (workflow_id, surface, 100)
    assert "secret" not in event.model_dump_json()


def test_a_run_id_follows_the_cause_and_not_the_delivery():
    def run_id(webhook, delivery):
        return routed(webhook, delivery=delivery).event.run_id

    assert run_id(issue("opened"), "d1") == run_id(issue("opened"), "d2")
    assert run_id(reviewed("@oz-agent"), "d1") == run_id(reviewed("@oz-agent!", "edited"), "d2")
    assert run_id(labeled("oz-review", pull), "d1") != run_id(labeled("oz-review", pull), "d2")


def test_a_null_user_is_a_ghost():
    assert routed(said("@oz-agent", by=None)).event.sender.is_ghost


RENAMED = Names(
    handle="robot",
    app_slug="ozflow",
    labels=TriggerLabels(review="look", ready_to_spec="plan-it", needs_info="waiting"),
    allowed_bots=frozenset({"friend[bot]", "ozflow[bot]"}),
)


@table(
    ("webhook", "workflow"),
    {
        "new handle": (said("@robot"), TRIAGE),
        "old handle": (said("@oz-agent"), None),
        "new assignee and label": (assigned("robot", labels=["plan-it"]), SPEC),
        "old ready label": (labeled(TO_SPEC), None),
        "new review label": (labeled("look", pull), REVIEW),
        "old review label": (labeled("oz-review", pull), None),
        "new needs-info": (said("Linux", by="author", labels=["waiting"]), TRIAGE),
        "an allowed bot": (said("@robot", by="Friend[bot]"), TRIAGE),
        "ourselves, even if allowed": (said("@robot", by="ozflow[bot]"), None),
    },
)
def test_names_are_configurable(webhook, workflow):
    assert routed(webhook, RENAMED).workflow == workflow


@pytest.mark.parametrize("name", ["issues", "pull_request"])
def test_real_payloads_start_work_exactly_when_they_should(corpora, name):
    for payload in json.loads((corpora / "github-webhooks" / f"{name}.json").read_text()):
        if payload["action"] == "opened":
            answer = routed((name, payload | {"installation": {"id": 1}}))
            is_draft = payload.get("pull_request", {}).get("draft")
            assert answer.workflow == (TRIAGE if name == "issues" else None if is_draft else REVIEW)
        elif payload["action"] in ("edited", "locked", "unlabeled", "unassigned"):
            assert routed((name, payload | {"installation": {"id": 1}})).event is None
