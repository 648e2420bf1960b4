from domain.findings import Finding, in_summary, lay_out, tally
from domain.text.compose import compose
from tests.domain.builders import changed, changes, table
from tests.domain.rendering import Rendered


def finding(**fields):
    return Finding(**{"path": "src/app.py", "line": 2, "severity": "important", "body": "Wrong."} | fields)


def inline(**fields):
    return lay_out([finding(**fields)], changes()).inline[0].body


@table(
    ("outside", "place"),
    {
        "a line outside the diff": (finding(line=10), "src/app.py:10"),
        "a range across hunks": (finding(start_line=3, line=22), "src/app.py:3-22"),
        "another file": (finding(path="b`c.py"), "b`c.py:2"),
        "a whole file": (finding(line=None), "src/app.py"),
    },
)
def test_a_finding_without_an_anchor_moves_to_the_summary(outside, place):
    layout = lay_out([outside, finding()], changes())
    assert (len(layout.inline), layout.elsewhere) == (1, [outside])
    assert Rendered(in_summary(outside)).code == [place]


def test_the_gravest_get_the_inline_places_and_none_is_lost_or_doubled():
    nits = [finding(severity="nit", body=f"Nit {number}.") for number in range(60)]
    layout = lay_out([*nits, *nits, finding(severity="critical")], changes())
    assert layout.inline[0].body == "🚨 [CRITICAL] Wrong."
    assert (len(layout.inline), layout.elsewhere) == (50, nits[49:])
    assert tally(layout.everything) == "Found: 1 critical, 0 important, 60 suggestions"


@table(
    ("fields", "block"),
    {
        "one line": ({"suggestion": "    two"}, "```suggestion\n    two\n```"),
        "CRLF and a last newline": ({"suggestion": "x\r\ny\r\n"}, "```suggestion\nx\ny\n```"),
        "deletion": ({"suggestion": ""}, "```suggestion\n```"),
        "hazards": ({"suggestion": "@cache <T> ![a]"}, "```suggestion\n@cache <T> ![a]\n```"),
        "backticks": ({"suggestion": "x = '```'"}, "````suggestion\nx = '```'\n````"),
        "after an open fence": ({"body": "```\nx", "suggestion": "y"}, "```\n\n```suggestion\ny\n```"),
        "after a huge body": ({"body": "<a " * 9_000, "suggestion": "y"}, "```suggestion\ny\n```"),
    },
)
def test_a_suggestion_arrives_exactly(fields, block):
    assert inline(**fields).endswith(f"\n{block}")


@table(
    "fields",
    {
        "on the old side": {"side": "LEFT", "suggestion": "x"},
        "repeats the line above": {"suggestion": "one\nx"},
        "repeats the line below": {"suggestion": "x\nextra"},
        "wrapped in a fence": {"suggestion": "```python\nx\n```"},
        "holds a secret": {"suggestion": "ghp_" + "Ab1" * 12},
        "was redacted earlier": {"suggestion": "key = [redacted]"},
        "holds a control character": {"suggestion": "red = '\x1b[31m'"},
        "holds our marker": {"suggestion": "'<!-- ozflow:report -->'"},
        "too long": {"suggestion": "x\n" * 9_000},
        "written in the body": {"body": "```suggestion\nx\n```"},
        "in the body, doubled": {"body": "```suggestion suggestion\nx\n```"},
        "in the body, split": {"body": "~~~sugg\x01estion\nx\n~~~"},
    },
)
def test_a_suggestion_that_could_commit_the_wrong_code_is_only_shown(fields):
    body = inline(**fields)
    assert "suggestion" not in body
    assert Rendered(body).code


def test_a_suggestion_that_changes_nothing_is_left_out():
    assert inline(start_line=2, line=3, suggestion="TWO\nextra\n") == "⚠️ [IMPORTANT] Wrong."


def test_a_blank_line_can_be_deleted():
    layout = lay_out([finding(line=1, suggestion="")], changes(changed(patch="@@ -0,0 +1 @@\n+")))
    assert layout.inline[0].body.endswith("```suggestion\n```")


@table(
    ("body", "tag"), {"fence": ("```\nx\n```", "pre"), "list": ("- a", "ul"), "quote": ("> a", "blockquote")}
)
def test_the_badge_does_not_break_a_bodys_first_block(body, tag):
    assert tag in Rendered(inline(body=body)).tags


def test_one_finding_neither_swallows_nor_crowds_out_the_next():
    findings = [finding(body="```\nopen"), finding(body="x" * 300_000), finding(path="last.py")]
    assert "last.py:2" in Rendered(compose("\n\n".join(map(in_summary, findings)))).code
