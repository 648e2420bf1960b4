import pytest

from domain.comments import (
    GITHUB_BODY_LIMIT,
    Result,
    ResultKind,
    earlier_result,
    link,
    readable,
    render_notice,
    render_restored,
    render_result,
    render_signed,
    render_status,
    result_in,
    run_marker,
    write_marker,
)
from domain.effects import ShowResult
from domain.events import Role, Trigger
from domain.people import GHOST, Actor
from domain.text.compose import compose
from tests.domain.builders import APP, NAMES, OTHER_BOT, OUTSIDER, comment, request, table
from tests.domain.rendering import Rendered

FIRST, REPLY = request(), request(trigger=Trigger.REPLY)
SESSION = "https://example.com/session/1"


def result(text="Fine.", kind=ResultKind.REPORT):
    return Result(kind=kind, text=compose(text))


def posted(shown, asked=FIRST, earlier=None):
    return render_result(asked, shown, SESSION, earlier)


def found(*bodies, author=APP):
    comments = [comment(body, author, number) for number, body in enumerate(bodies, start=1)]
    return earlier_result(comments, REPLY, NAMES)


def test_the_marker_has_the_bytes_that_oz_for_oss_writes():
    assert run_marker(request(Role.REVIEW)) == (
        '<!-- oz-agent-metadata: {"type":"issue-status","workflow":"review-pull-request",'
        '"issue":7,"run_id":"review-42-7-opened"} -->'
    )


def test_a_comment_addresses_the_requester_links_the_session_and_ends_in_the_marker():
    body = posted(result())
    assert body.startswith("@author\n\n")
    assert Rendered(body).links == [SESSION]
    assert body.endswith(run_marker(FIRST))


@table("sender", {"bot": OTHER_BOT, "ghost": GHOST})
def test_only_people_are_addressed(sender):
    assert "@" not in render_notice(request(sender=sender), compose("No."), "", addressed=True)


@table(
    "url",
    {
        "none": None,
        "script": "javascript:alert(1)",
        "breakout": "https://e.com/) @x",
        "newline": "https://e\n",
    },
)
def test_an_odd_session_address_is_not_linked(url):
    assert link("Session", url) == ""


@pytest.mark.parametrize("kind", ResultKind)
@table(
    "text",
    {
        "prose": "One.\n\nTwo.",
        "open fence": "```\ncode",
        "forged frame": f"`<!-- ozflow:answer -->` `{run_marker(REPLY)}`",
    },
)
def test_a_result_is_read_back_as_it_was_written(text, kind):
    assert result_in(posted(result(text, kind))) == result(text, kind)


def test_our_footer_quoted_in_code_does_not_end_the_result():
    """Cut there, the span would stay open, and its mention would be live when the result is shown again."""
    footer = render_signed("", "").split("\n")[0]
    shown = result(f"`@someone {footer}`")
    assert result_in(posted(shown)) == shown


def test_a_status_alone_holds_no_result():
    body = render_status(FIRST, compose("Working."), None, None)
    assert (readable(body), found(body).result) == ("", None)


@table(
    ("author", "counts"),
    {
        "the App": (APP, True),
        "the App as GraphQL spells it": (Actor(login="OzFlow", type="Bot"), True),
        "a person with the App's name": (Actor(login="ozflow"), False),
        "an outsider": (OUTSIDER, False),
        "another bot": (OTHER_BOT, False),
    },
)
def test_a_marker_counts_only_in_our_own_comment(author, counts):
    assert (found(posted(result()), author=author) is not None) == counts


@table(
    "later",
    {
        "an answer": posted(result(kind=ResultKind.ANSWER)),
        "another role's": posted(result(), request(Role.REVIEW)),
        "a notice": render_notice(FIRST, compose("No."), write_marker("notice", FIRST), addressed=True),
        "one that oz-for-oss left": f"Done.\n\n{run_marker(FIRST)}",
        "one with the marker in the middle": f"{posted(result())}\n\nMore.",
    },
)
def test_these_comments_are_not_taken_over(later):
    earlier = found(posted(result("Older.")), posted(result("Newer.")), later)
    assert (earlier.comment.id, earlier.run_id, earlier.result.text) == (2, FIRST.run_id, "Newer.")


def test_an_earlier_result_stays_on_show_and_can_be_restored():
    earlier = found(posted(result()))
    assert found(render_status(REPLY, compose("Working."), None, earlier)).result == result()
    assert found(render_restored(REPLY, earlier.result, earlier.run_id)) == earlier


def test_replaced_questions_stay_under_the_new_result_and_a_replaced_report_does_not():
    for kind, stays in ((ResultKind.QUESTIONS, True), (ResultKind.REPORT, False)):
        assert ("Which?" in posted(result(), REPLY, found(posted(result("Which?", kind))))) == stays


def test_the_longest_result_fits_with_its_frame_and_marker():
    longest = result("```\n" + "x" * 300_000, ResultKind.QUESTIONS)
    shown = ShowResult(thread_node_id="T", result=longest).with_remarks(["y" * 9_000]).result
    body = posted(shown, REPLY, found(posted(longest)))
    assert len(body) <= GITHUB_BODY_LIMIT
    assert body.endswith(run_marker(REPLY))
    assert not Rendered(body).has_open_fence


def test_a_status_fits_above_a_result_that_kept_its_questions():
    questions = found(posted(result("q" * 32_000, ResultKind.QUESTIONS)))
    earlier = found(posted(result("r" * 32_000), REPLY, questions))
    assert len(render_status(REPLY, compose("s" * 3_000), SESSION, earlier)) <= GITHUB_BODY_LIMIT
