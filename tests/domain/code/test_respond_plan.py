import json

import pytest

from domain.effects import Push, ShowResult, ThreadReply
from domain.events import Surface
from domain.roles.definition import InvalidResultError
from domain.roles.respond import RESPOND
from tests.domain.code.builders import facts, request, thread


def plan(given, changed=False, **result):
    return RESPOND.plan(RESPOND.parse(json.dumps({"changed": changed, **result})), given)


def replies(effects):
    return {each.comment_id: (each.text, each.resolve) for each in effects if isinstance(each, ThreadReply)}


def reply(number, body="Done.", resolved=True):
    return {"thread_id": number, "body": body, "resolved": resolved}


def test_a_patch_is_not_pushed_unless_the_agent_says_that_it_changed_something():
    assert [type(each) for each in plan(facts(), answer="Because.")] == [ShowResult]


def test_the_push_comes_before_any_reply_that_speaks_of_it():
    effects = plan(facts(threads=[thread(1)]), True, replies=[reply(1)])
    assert [type(each) for each in effects] == [Push, ThreadReply, ShowResult]


@pytest.mark.parametrize(
    ("changed", "claimed", "resolves"), [(True, True, True), (True, False, False), (False, True, False)]
)
def test_only_a_change_resolves_a_thread(changed, claimed, resolves):
    effects = plan(facts(threads=[thread(1)]), changed, replies=[reply(1, resolved=claimed)])
    assert replies(effects) == {1: ("Done.", resolves)}


def test_a_reply_to_no_known_thread_goes_to_the_conversation():
    [result] = plan(facts(threads=[thread(1)]), replies=[reply(999, "Stray.")])
    assert result.result.text == "Stray."


def test_two_replies_to_one_thread_are_joined():
    effects = plan(
        facts(threads=[thread(1)]), True, replies=[reply(1, "Not this.", False), reply(1, "That.")]
    )
    assert replies(effects) == {1: ("Not this.\n\nThat.", False)}


@pytest.mark.parametrize("first_delivered", [Surface.INLINE, Surface.REVIEW])
@pytest.mark.parametrize(("review_body", "in_thread"), [("", True), ("@oz-agent and in general?", False)])
def test_an_answer_goes_where_the_question_was_asked(first_delivered, review_body, in_thread):
    threads = [thread(1), thread(2, asked=True)]
    effects = plan(
        facts(request(surface=first_delivered), review_body=review_body, threads=threads), answer="So."
    )
    expected = ({2: ("So.", False)}, "") if in_thread else ({}, "So.")
    assert (replies(effects), effects[-1].result.text) == expected


def test_a_flood_of_replies_fits_in_a_history_event():
    threads = [thread(number) for number in range(80)]
    effects = plan(
        facts(threads=threads), True, replies=[reply(number, "word " * 2000) for number in range(80)]
    )
    assert len(replies(effects)) == 50
    assert sum(len(each.model_dump_json()) for each in effects) < 256_000


def test_a_response_that_says_nothing_is_invalid():
    with pytest.raises(InvalidResultError, match="needs an `answer` or `replies`"):
        plan(facts(), True, answer=" ")


def test_the_agent_sees_open_threads_and_those_it_was_asked_in():
    threads = [thread(1), thread(2, resolved=True), thread(3, resolved=True, asked=True)]
    brief = RESPOND.brief(facts(request(surface=Surface.INLINE), threads=threads))
    assert [each["thread_id"] for each in json.loads(brief.attachments["review_threads.json"])] == [1, 3]
