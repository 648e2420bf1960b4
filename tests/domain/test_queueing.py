"""The journal, the inbox, stops and waiting."""

from datetime import timedelta

from hypothesis import given
from hypothesis import strategies as st

from domain.events import Role, Trigger
from domain.inbox import Inbox
from domain.journal import Journal, Outcome
from domain.stops import stop_for_event, stop_for_state
from domain.waiting import Timings, spoken
from tests.domain.builders import HEAD, NOW, ago, event, facts, request, run, table

REVIEW, TRIAGE = Role.REVIEW, Role.TRIAGE


def test_only_this_roles_runs_of_the_last_day_are_charged():
    recent = run(started=ago(hours=23))
    journal = Journal(runs=[run(started=ago(hours=24)), recent, run(TRIAGE)])
    assert journal.charged_runs(REVIEW, NOW) == [recent]


@given(st.lists(st.sampled_from([Outcome.DELIVERED, Outcome.FAILED, Outcome.SUPERSEDED]), max_size=15))
def test_at_most_five_runs_are_forgiven_and_never_a_delivered_one(outcomes):
    runs = [run(started=ago(minutes=60 - index), outcome=each) for index, each in enumerate(outcomes)]
    charged = [each.outcome for each in Journal(runs=runs).charged_runs(REVIEW, NOW)]
    delivered = outcomes.count(Outcome.DELIVERED)
    assert charged.count(Outcome.DELIVERED) == delivered
    assert len(charged) == max(delivered, len(outcomes) - 5)


def test_a_busy_journal_stays_small_and_keeps_the_newest():
    journal = Journal()
    for minute in range(1_000, -1, -1):
        journal.record(run(started=ago(minutes=minute)))
        journal.note(request(), f"{minute} {'x' * 5_000}", NOW)
    assert len(journal.model_dump_json()) < 64_000
    assert (journal.runs[-1].started, journal.decisions[-1].text[:2]) == (NOW, "0 ")
    assert Journal.model_validate_json(journal.model_dump_json()) == journal


DURING, AFTER, BEFORE = ago(minutes=1), NOW + timedelta(minutes=1), ago(hours=1)


@table(
    ("asked", "earlier", "is_served"),
    {
        "a label during a review": (request(REVIEW, Trigger.LABEL), run(started=DURING), True),
        "a label after a review": (request(REVIEW, Trigger.LABEL), run(started=BEFORE), False),
        "a label during a failed review": (
            request(REVIEW, Trigger.LABEL),
            run(started=DURING, outcome=Outcome.FAILED),
            False,
        ),
        "a label during another role": (request(REVIEW, Trigger.LABEL), run(TRIAGE, started=AFTER), False),
        "a command, which may say more": (request(REVIEW, Trigger.COMMAND), run(started=AFTER), False),
        "a push during a review": (request(REVIEW, Trigger.PUSH), run(started=DURING), False),
        "a push before a review": (request(REVIEW, Trigger.PUSH), run(started=AFTER), True),
        "a reply during a triage": (request(TRIAGE, Trigger.REPLY), run(TRIAGE, started=DURING), False),
        "a reply before a triage": (request(TRIAGE, Trigger.REPLY), run(TRIAGE, started=AFTER), True),
        "a reply before an answer": (
            request(TRIAGE, Trigger.REPLY),
            run(TRIAGE, started=AFTER, trigger=Trigger.MENTION),
            False,
        ),
    },
)
def test_which_requests_an_earlier_run_has_served(asked, earlier, is_served):
    assert Journal(runs=[earlier]).run_that_served(asked, NOW) == (earlier if is_served else None)


def test_a_cause_is_new_once_whatever_its_delivery():
    inbox = Inbox()
    causes = [("d1", 1), ("d2", 1), ("d3", 2)]
    sights = [inbox.first_sight(event(Trigger.MENTION, delivery=d, comment_id=c)) for d, c in causes]
    assert sights == [True, False, True]


def test_the_inbox_forgets_its_oldest_causes():
    inbox = Inbox()
    for number in range(600):
        inbox.first_sight(event(Trigger.MENTION, comment_id=number))
    assert not inbox.first_sight(event(Trigger.MENTION, comment_id=599))
    assert inbox.first_sight(event(Trigger.MENTION, comment_id=0))


@given(st.lists(st.sampled_from([Trigger.COMMAND, Trigger.LABEL, Trigger.READY, Trigger.PUSH]), max_size=10))
def test_automatic_repeats_coalesce_and_a_persons_request_is_never_dropped(triggers):
    inbox = Inbox()
    asked = [request(REVIEW, trigger, delivery=str(index)) for index, trigger in enumerate(triggers)]
    replaced = [old for each in asked for old in inbox.add(each, NOW)]
    kept = [
        each
        for index, each in enumerate(asked)
        if each.trigger in (Trigger.COMMAND, Trigger.LABEL) or each.trigger not in triggers[index + 1 :]
    ]
    assert [entry.request for entry in inbox.waiting] == kept
    assert len(replaced) == len(asked) - len(kept)


def test_a_restart_goes_first_under_a_new_run_id():
    inbox, first = Inbox(), request(REVIEW)
    inbox.add(request(REVIEW, Trigger.COMMAND), NOW)
    inbox.restart(first, NOW)
    assert inbox.waiting[0].request.run_id == f"{first.run_id}-restart-1"


CLOSING, PUSH = event(Trigger.CLOSED), event(Trigger.PUSH, left_head=HEAD)


@table(
    ("news", "asked", "outcome"),
    {
        "closed after the request": (CLOSING, request(REVIEW, at=BEFORE), Outcome.CANCELLED),
        "closed in the same second": (CLOSING, request(REVIEW), Outcome.CANCELLED),
        "closed at an unknown time": (event(Trigger.CLOSED, at=None), request(REVIEW), Outcome.CANCELLED),
        "a late closing": (CLOSING, request(REVIEW, Trigger.COMMAND, at=AFTER), None),
        "reopened in the same second": (CLOSING, request(REVIEW, Trigger.REOPENED), None),
        "closed during a triage": (CLOSING, request(at=BEFORE), Outcome.CANCELLED),
        "closed during a question": (CLOSING, request(TRIAGE, Trigger.MENTION, at=BEFORE), None),
        "a push off the reviewed commit": (PUSH, request(REVIEW), Outcome.SUPERSEDED),
        "a late push": (event(Trigger.PUSH, left_head="older"), request(REVIEW), None),
    },
)
def test_which_events_stop_a_run(news, asked, outcome):
    stop = stop_for_event(news, asked, HEAD)
    assert (stop and stop.outcome) == outcome


@table(
    ("asked", "state", "head", "outcome"),
    {
        "unchanged": (request(REVIEW), "OPEN", HEAD, None),
        "moved": (request(REVIEW), "OPEN", "new", Outcome.SUPERSEDED),
        "moved and merged": (request(REVIEW), "MERGED", "new", Outcome.CANCELLED),
        "closed issue": (request(), "CLOSED", HEAD, Outcome.CANCELLED),
        "question on a closed issue": (request(TRIAGE, Trigger.MENTION), "CLOSED", HEAD, None),
    },
)
def test_which_states_stop_a_run(asked, state, head, outcome):
    stop = stop_for_state(facts(asked, state=state, pull_fields={"head": head}), HEAD)
    assert (stop and stop.outcome) == outcome


def test_delays_double_up_to_a_minute_and_never_overflow():
    steps, timings = (0, 1, 2, 3, 4, 10_000), Timings()
    for delay in (timings.poll_delay, timings.dispatch_delay):
        assert [delay(step).total_seconds() for step in steps] == [5, 10, 20, 40, 60, 60]


def test_a_dispatch_always_gets_its_time_to_settle():
    assert Timings(slowest_poll=timedelta(seconds=1)).dispatch_delay(3) == Timings().dispatch_settle


def test_durations_are_spoken_in_a_fitting_unit():
    said = [spoken(timedelta(seconds=seconds)) for seconds in (90, 120, 3_600, 9_000)]
    assert said == ["90 seconds", "2 minutes", "60 minutes", "2.5 hours"]
