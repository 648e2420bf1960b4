from domain.admission import Refuse, Start, admit
from domain.comments import Result, ResultKind, render_result
from domain.events import Role, Trigger
from domain.journal import Journal, Outcome
from domain.people import GHOST, Actor
from tests.domain.builders import (
    HEAD,
    MAINTAINER,
    NAMES,
    NOW,
    OTHER_BOT,
    OUTSIDER,
    ago,
    comment,
    facts,
    request,
    review_config,
    review_facts,
    run,
    table,
)

CONFIG = ".github/oz/config.yml"
ALLOWLIST = {CONFIG: "version: 1\ntriage:\n  bot_author_allowlist: ['@Other[bot]']"}
DRAFT = {"draft": True}


def triage(trigger, **fields):
    return request(Role.TRIAGE, trigger, **fields)


def history(count, role=Role.REVIEW, **fields):
    return Journal(runs=[run(role, started=ago(hours=20 - hour), **fields) for hour in range(count)])


@table(
    "given",
    {
        "an outsider's new issue": facts(),
        "the author's mention": facts(triage(Trigger.MENTION)),
        "a maintainer's mention": facts(triage(Trigger.MENTION, sender=MAINTAINER), trusted=True),
        "a mention on a closed issue": facts(triage(Trigger.MENTION), state="CLOSED"),
        "a reply while we wait": facts(triage(Trigger.REPLY), labels=["Needs-Info"]),
        "a bot that the repository lists": facts(author=OTHER_BOT, files=ALLOWLIST),
        "a listed bot as GraphQL spells it": facts(author=Actor(login="other", type="Bot"), files=ALLOWLIST),
        "a bot that the deployment lists": facts(
            author=OTHER_BOT, names=NAMES.model_copy(update={"allowed_bots": frozenset({"other[bot]"})})
        ),
        "a broken taxonomy": facts(files={".github/issue-triage/config.json": "{"}),
        "an outsider's pull request": review_facts(),
        "a bot's pull request": review_facts(author=OTHER_BOT),
        "the author's command on a draft": review_facts(Trigger.COMMAND, pull_fields=DRAFT),
        "a label on a draft": review_facts(Trigger.LABEL, sender=MAINTAINER, trusted=True, pull_fields=DRAFT),
    },
)
def test_these_start(given):
    assert isinstance(admit(given, Journal(), NOW), Start)


@table(
    ("given", "reason", "is_told"),
    {
        "archived": (facts(repository={"archived": True}), "archived", False),
        "comment deleted": (facts(triage(Trigger.MENTION), source_deleted=True), "deleted", False),
        "closed meanwhile": (facts(state="CLOSED"), "closed", False),
        "a draft again": (review_facts(Trigger.READY, pull_fields=DRAFT), "draft", False),
        "no longer waiting": (facts(triage(Trigger.REPLY)), "no longer", False),
        "an unlisted bot": (facts(author=OTHER_BOT), "bot_author_allowlist", False),
        "a bystander's mention": (facts(triage(Trigger.MENTION, sender=OUTSIDER)), "write access", True),
        "a bystander's command": (review_facts(Trigger.COMMAND, sender=OUTSIDER), "write access", True),
        "two ghosts": (facts(triage(Trigger.MENTION, sender=GHOST), author=GHOST), "write access", True),
        "merged": (review_facts(Trigger.COMMAND, trusted=True, state="MERGED"), "merged", True),
        "broken config": (facts(files={CONFIG: "\nversion: 2"}), f"`{CONFIG}`, line 2", True),
        "unreadable config": (review_facts(files={CONFIG: None}), "then comment `/oz-review`", True),
    },
)
def test_these_are_refused(given, reason, is_told):
    refusal = admit(given, Journal(), NOW)
    assert reason in refusal.reason
    assert (refusal.topic is not None) == is_told


@table(
    ("trusted", "hours", "is_told"),
    {"outsider": (False, 23, False), "outsider a day later": (False, 24, True), "trusted": (True, 1, True)},
)
def test_only_a_trusted_person_hears_a_reason_twice_in_a_day(trusted, hours, is_told):
    given = review_facts(Trigger.COMMAND, trusted=trusted, state="CLOSED")
    journal = Journal(notices={admit(given, Journal(), NOW).topic: ago(hours=hours)})
    assert (admit(given, journal, NOW).topic is not None) == is_told


def test_the_fifth_review_is_announced_as_the_last_and_the_sixth_is_refused():
    given = review_facts(Trigger.COMMAND, trusted=True)
    fourth, fifth, sixth = (admit(given, history(count), NOW) for count in (3, 4, 5))
    assert (fourth.remark, fourth.head) == ("", HEAD)
    assert "last review" in fifth.remark
    assert "limit of 5 review runs a day. Ask again in 4 hours." in sixth.reason


def test_toggling_a_draft_does_not_pass_the_cap():
    assert isinstance(admit(review_facts(Trigger.READY), history(5), NOW), Refuse)


def test_a_lowered_limit_names_the_time_when_a_slot_is_really_free():
    refusal = admit(review_facts(files=review_config(daily_limit=2)), history(5), NOW)
    assert "in 7 hours" in refusal.reason


def test_five_failed_runs_are_forgiven_and_further_ones_count():
    assert isinstance(admit(review_facts(), history(9, outcome=Outcome.FAILED), NOW), Start)
    assert isinstance(admit(review_facts(), history(10, outcome=Outcome.FAILED), NOW), Refuse)


@table(
    ("trusted", "earlier_trusted", "decision"),
    {
        "an outsider after five": (False, False, Refuse),
        "a maintainer after them": (True, False, Start),
        "an outsider after five by maintainers": (False, True, Start),
    },
)
def test_only_outsiders_triages_are_capped(trusted, earlier_trusted, decision):
    journal = history(5, Role.TRIAGE, trusted=earlier_trusted)
    assert isinstance(admit(facts(triage(Trigger.MENTION), trusted=trusted), journal, NOW), decision)


@table(
    ("asked", "takes_over"),
    {
        "automatic repeat": (request(Role.REVIEW, Trigger.READY), True),
        "command": (request(Role.REVIEW, Trigger.COMMAND), False),
        "restarted command": (request(Role.REVIEW, Trigger.COMMAND, restarts=1), True),
    },
)
def test_a_repeat_takes_over_the_earlier_comment(asked, takes_over):
    body = render_result(request(Role.REVIEW), Result(kind=ResultKind.REPORT, text="Fine."), None, None)
    start = admit(facts(asked, comments=[comment(body)]), Journal(), NOW)
    assert (start.earlier is not None) == takes_over
