from datetime import timedelta

import pytest

from domain.admission import admit
from domain.decisions import Start
from domain.events import Event, Role, Trigger
from domain.journal import Journal
from domain.people import Actor
from tests.domain.code.builders import HEAD, MAINTAINER, NOW, OUTSIDER, facts, request

OLD, BETWEEN = "0" * 40, "1" * 40
US = Actor(login="ozflow[bot]")


def push(by, left, head, seconds=5):
    at = NOW + timedelta(seconds=seconds)
    return Event(
        subject=request().subject,
        delivery=head,
        trigger=Trigger.PUSH,
        sender=by,
        at=at,
        left_head=left,
        head=head,
    )


def starts(asked, pushed_after, **context):
    fork = {
        "from_fork": True,
        "head_repo": "outsider/widgets",
        "head_repo_pushed_at": NOW + timedelta(seconds=pushed_after),
    }
    return isinstance(admit(facts(asked, pull=fork, **context), Journal(), NOW), Start)


@pytest.mark.parametrize("role", [Role.RESPOND, Role.VERIFY])
@pytest.mark.parametrize(
    ("seen", "pushes", "pushed_after", "expected"),
    [
        pytest.param(None, [], -1, True, id="pushed before the comment"),
        pytest.param(None, [], 0, False, id="pushed in the same second"),
        pytest.param(None, [], 5, False, id="pushed later, unannounced"),
        pytest.param(None, [push(OUTSIDER, OLD, HEAD, -9)], -9, True, id="late news of an earlier push"),
        pytest.param(None, [push(OUTSIDER, OLD, HEAD)], 5, False, id="the outsider pushed"),
        pytest.param(None, [push(US, OLD, HEAD)], 5, True, id="we pushed"),
        pytest.param(None, [push(MAINTAINER, OLD, HEAD)], 5, True, id="the requester pushed"),
        pytest.param(None, [push(US, OLD, BETWEEN)], 5, False, id="an unannounced push after ours"),
        pytest.param(OLD, [push(US, BETWEEN, HEAD)], 5, False, id="an unannounced push before ours"),
        pytest.param(HEAD, [], 5, True, id="another branch of the fork moved"),
        pytest.param(OLD, [], -1, False, id="the review saw another head"),
    ],
)
def test_a_forks_code_runs_only_as_the_requester_saw_it(role, seen, pushes, pushed_after, expected):
    asked = request(role, head=seen)
    for each in pushes:
        asked = asked.after(each)
    assert starts(asked, pushed_after) is expected


def test_an_author_with_write_access_may_push_to_their_fork_at_any_time():
    assert starts(request().after(push(OUTSIDER, OLD, HEAD)), 5, author_trusted=True)


def test_an_approval_stays_with_the_commit_that_was_labelled():
    labelled = request(Role.APPROVE_PLAN, head=OLD).model_copy(update={"trigger": Trigger.LABEL})
    assert labelled.after(push(OUTSIDER, OLD, HEAD)).head == OLD
