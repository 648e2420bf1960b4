import json

import pytest

from domain.events import Role
from domain.repository.verification import parse_verification
from domain.roles.definition import InvalidResultError
from domain.roles.verify import VERIFY
from tests.domain.code.builders import facts, request

PATH = ".agents/skills/shop/SKILL.md"
MARK = "metadata:\n  verification: true\n"
SEEN = [{"action": "make test", "observed": "ok"}]


def skill(frontmatter=MARK, body="Buy a widget.\n"):
    return f"---\n{frontmatter}---\n{body}"


@pytest.mark.parametrize(
    ("text", "name"),
    [
        (skill(), "shop"),
        (skill(f"name: Check  out\n{MARK}"), "Check out"),
        (skill(f"name: ' '\n{MARK}"), "shop"),
        (skill(f"name: [a, b]\n{MARK}"), "shop"),
        (skill(f"name: 12\n{MARK}"), "12"),
        (skill('metadata: {"verification": "TRUE"}\n'), "shop"),
        (skill("Metadata:\n  Verification: yes\n"), "shop"),
        ("\ufeff" + skill().replace("\n", "\r\n"), "shop"),
        (skill(f"description: Buy a widget.\n{MARK}", body=""), "shop"),
        (skill("metadata:\n  verification: false\n"), None),
        (skill("verification: true\n"), None),
        (skill("metadata: verification\n"), None),
        (skill("description: Use when: ever\n", body="See verification: below.\n"), None),
        (f"No frontmatter.\n{MARK}", None),
        ("", None),
    ],
)
def test_a_skill_is_for_verification_when_its_metadata_says_so(text, name):
    found = parse_verification({PATH: text})
    assert found.problems == []
    assert [(each.name, each.instructions) for each in found.procedures] == [(name, "Buy a widget.")] * bool(
        name
    )


@pytest.mark.parametrize(
    ("text", "line", "message"),
    [
        (skill(f"name: shop\ndescription: Use when: ever\n{MARK}"), 3, "not YAML"),
        ("\n\n" + skill(f"description: Use when: ever\n{MARK}"), 4, "not YAML"),
        (skill(f"deep: {'[' * 2000}\n{MARK}"), 2, "not YAML"),
        (f"---\n{MARK}Buy a widget.\n", 1, "never closed"),
        (skill(body=""), 1, "no instructions"),
        (None, 1, "not UTF-8"),
    ],
    ids=range(6),
)
def test_a_broken_skill_is_reported_by_name_and_line(text, line, message):
    [problem] = parse_verification({PATH: text}).problems
    assert (problem.path, problem.line) == (PATH, line)
    assert message in problem.message


def test_a_second_skill_of_the_same_name_goes_by_its_path():
    files = {PATH: skill(), ".agents/skills/zoo/SKILL.md": skill(f"name: Shop\n{MARK}"), "VERIFY.md": " \n"}
    assert [each.name for each in parse_verification(files).procedures] == [
        "shop",
        ".agents/skills/zoo/SKILL.md",
    ]


def entry(name="shop", status="passed", evidence=SEEN, **more):
    return {"name": name, "status": status, "evidence": evidence, **more}


def report(skills, files=None, **more):
    verification = parse_verification({PATH: skill()} if files is None else files)
    result = VERIFY.parse(json.dumps({"summary": "All is well.", "skills": skills}))
    check, comment = VERIFY.plan(result, facts(request(Role.VERIFY), verification=verification, **more))
    return check, comment.result.text


@pytest.mark.parametrize(
    ("skills", "title", "conclusion"),
    [
        ([entry()], "Passed", "success"),
        ([entry(" SHOP", "Passed")], "Passed", "success"),
        ([], "Untested", "neutral"),
        ([entry(evidence=[])], "Untested", "neutral"),
        ([entry(evidence=[{"action": "make test", "observed": " "}])], "Untested", "neutral"),
        ([entry("something else")], "Partly untested", "neutral"),
        ([entry(), entry("extra", "untested")], "Partly untested", "neutral"),
        ([entry(status="failed", evidence=[])], "Failed", "neutral"),
        ([entry(status="failed"), entry()], "Failed", "neutral"),
        ([entry("extra", "failed"), entry(), *(entry(str(each)) for each in range(30))], "Failed", "neutral"),
    ],
)
def test_only_what_was_seen_to_pass_is_passed(skills, title, conclusion):
    check, text = report(skills)
    assert (check.title, check.conclusion) == (title, conclusion)
    assert f"report: {title.lower()}\n" in text


@pytest.mark.parametrize(("status", "conclusion"), [("failed", "failure"), ("untested", "neutral")])
def test_only_a_failure_can_fail_the_check(status, conclusion):
    check, _ = report([entry(status=status)], config="version: 1\nverify: {failing_check: true}")
    assert check.conclusion == conclusion


def test_a_skill_that_could_not_be_read_is_untested():
    check, text = report([entry("VERIFY.md")], {PATH: skill(f"a: b: c\n{MARK}"), "VERIFY.md": "Test it."})
    assert check.conclusion == "neutral"
    assert f"⚪ untested `{PATH}`" in text


def test_a_repository_without_procedures_is_told_so():
    check, text = report([], {})
    assert check.title == "Untested"
    assert "has no verification skill" in text


def test_an_unknown_status_is_an_invalid_result():
    with pytest.raises(InvalidResultError, match="status"):
        report([entry(status="mostly")])


def test_a_long_summary_does_not_hide_the_next_result():
    _, text = report([entry(summary="word " * 20_000), entry("extra", "failed")])
    assert "❌ failed `extra`" in text


def test_cutting_the_output_does_not_uncover_a_credential():
    observed = f"ghp_{'Z' * 36} {'.' * 2_970}"
    check, text = report([entry(evidence=[{"action": "env", "observed": observed}])])
    assert "ZZZ" not in text + check.summary
