from dataclasses import replace

from domain.events import Session
from domain.prompts import Assignment, Checkout, local_prompt, oz_prompt
from tests.domain.builders import table

WORK = Assignment(
    title="Review",
    task="Review it.",
    skills="THE SKILLS",
    attachments={"pr_diff.txt": "A stranger's text"},
    result_file="review.json",
    schema={},
    checkout=Checkout("https://github.test/org/repo.git", "new", None, "refs/pull/7/head"),
    runs_code=True,
    returns_patch=False,
    earlier=None,
)
SAME = Session(commit="old", skill_hash=WORK.skill_hash)


@table(
    "earlier, resumed, has_skills, hand_off",
    {
        "the first run": (None, False, True, "Review it.\n\nAttached"),
        "a follow-up": (SAME, True, False, "follows up your earlier work at commit old"),
        "changed skills": (Session(skill_hash="other"), True, True, "follows up your earlier work."),
        "a session of which nothing is known": (None, True, True, "follows up"),
        "a lost session": (SAME, False, True, "did this at commit old, and its conversation is gone"),
    },
)
def test_skills_are_left_out_only_where_the_conversation_has_them(earlier, resumed, has_skills, hand_off):
    work = replace(WORK, earlier=earlier)
    for prompt in (oz_prompt(work, resumed=resumed), local_prompt(work, "/files", resumed=resumed)):
        assert ("THE SKILLS" in prompt, hand_off in prompt) == (has_skills, True)
        assert ("pr_diff.txt" in prompt, "stranger" in prompt) == (True, False)


def test_skills_that_changed_during_an_interruption_are_sent_again():
    work = replace(WORK, earlier=SAME, skills="NEWER SKILLS")
    assert "NEWER SKILLS" in local_prompt(work, "/files", resumed=True, interrupted=True)
