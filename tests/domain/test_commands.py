from hypothesis import given
from hypothesis import strategies as st

from domain.commands import Heard, hear
from domain.text.compose import code_block
from tests.domain.builders import table

HANDLES = ("oz-agent", "ozflow")
REVIEW, VERIFY, MENTION = Heard(review=True), Heard(verify=True), Heard(mention=True)
ADDRESSED_REVIEW = Heard(review=True, mention=True)
MAIL_HEADER = "From: ozflow[bot] <notifications@github.com>\r\nSent: Monday\r\n\r\n"


@table(
    ("body", "heard"),
    {
        "oz-review": ("/oz-review", REVIEW),
        "warp-agent-review": ("/warp-agent-review", REVIEW),
        "oz-verify": ("/oz-verify", VERIFY),
        "mention": ("@oz-agent why?", MENTION),
        "the App's slug": ("@ozflow why?", MENTION),
        "the App's login": ("@ozflow[bot] why?", MENTION),
        "addressed review": ("@oz-agent /review", ADDRESSED_REVIEW),
        "addressed with a comma": ("@oz-agent, /review", ADDRESSED_REVIEW),
        "addressed over two lines": ("@oz-agent\r\n/review", ADDRESSED_REVIEW),
        "addressed with a no-break space": ("@oz-agent\u00a0/review", ADDRESSED_REVIEW),
        "addressed in bold": ("**@oz-agent**: /review", ADDRESSED_REVIEW),
        "addressed verify": ("@oz-agent /verify", Heard(verify=True, mention=True)),
        "a longer word after the mention": ("@oz-agent /reviewer", MENTION),
        "code between mention and command": ("@oz-agent `x` /review", MENTION),
        "both commands": ("/oz-verify and /oz-review", Heard(review=True, verify=True)),
        "mid-sentence": ("Could you /oz-review this", REVIEW),
        "CRLF": ("Fixed.\r\n/oz-review\r\n", REVIEW),
        "upper case": ("/OZ-Review", REVIEW),
        "upper-case mention": ("@Oz-Agent", MENTION),
        "full stop": ("/oz-review.", REVIEW),
        "exclamation": ("thanks @oz-agent!", MENTION),
        "parentheses": ("(cc @oz-agent)", MENTION),
        "full-width comma": ("@oz-agent，请看", MENTION),
        "byte order mark": ("\ufeff/oz-review", REVIEW),
        "italics": ("_/oz-review_", REVIEW),
        "list item": ("- [ ] /oz-review", REVIEW),
        "table cell": ("|a|\n|-|\n|@oz-agent|", MENTION),
        "details": ("<details>\n@oz-agent why?\n</details>", MENTION),
        "after a quote": ("> old\n\n/oz-review", REVIEW),
        "after a fence": ("```\nlog\n```\n/oz-review", REVIEW),
        "after a hidden comment": ("<!-- template --> /oz-review", REVIEW),
        "after an address": ("See https://example.com/a @oz-agent", MENTION),
        "after a lone backtick": ("it`s broken @oz-agent", MENTION),
        "after a mail header in a fence": (f"```\n{MAIL_HEADER}```\n@oz-agent why?", MENTION),
        "above a quoted mail": ("@oz-agent why?\r\n\r\nOn Monday ozflow wrote:\r\n> /oz-review", MENTION),
        "above an unquoted mail": (f"@oz-agent why?\r\n\r\n{MAIL_HEADER}Comment /oz-review", MENTION),
    },
)
def test_a_persons_own_words_are_heard(body, heard):
    assert hear(body, HANDLES) == heard


@table(
    "body",
    {
        "empty": "",
        "quote": "> /oz-review",
        "nested quote": "> > old\n> @oz-agent",
        "quote's lazy continuation": "> old\n/oz-review",
        "quote after a byte order mark": "\ufeff> /oz-review",
        "HTML quote": "<blockquote>\n\n/oz-review\n\n</blockquote>",
        "code span": "type `/oz-review`",
        "double code span": "``a ` @oz-agent``",
        "fence": "```\n/oz-review\n```",
        "tilde fence with CRLF": "~~~\r\n/oz-review\r\n~~~",
        "unclosed fence": "```\n/oz-review",
        "fence that looks like a table": "```a|b\n-|-\n/oz-review",
        "indented code": "    /oz-review",
        "code tag": "type <code>/oz-review</code>",
        "pre tag": "<PRE>\n@oz-agent\n</PRE>",
        "hidden comment": "<!-- /oz-review -->",
        "hidden comment in a line": "thanks <!-- @oz-agent -->",
        "hidden comment with blank lines": "<!--\n\n/oz-review\n\n-->",
        "unclosed hidden comment": "<!-- /oz-review",
        "attribute": '<img alt=" @oz-agent ">',
        "longer command": "/oz-reviewer",
        "hyphenated command": "/oz-review-all",
        "longer handle": "@oz-agentx and @oz-agent-two",
        "team": "@oz-agent/core",
        "mail address": "help@oz-agent.example.com or help@oz-agent",
        "path": "docs/oz-review and ./oz-review and /oz-review/x and /oz-review.md",
        "address": "https://example.com/oz-review https://example.com/@oz-agent",
        "address fragment": "https://example.com/#/oz-review",
        "bracketed address": "<https://example.com/#/oz-review>",
        "link target": "[docs](/oz-review)",
        "escaped": r"\/oz-review \@oz-agent",
        "entity": "&#64;oz-agent",
        "review with no addressee": "/review for oz-agent",
        "quoted mail": "Thanks\r\n\r\nOn Monday ozflow[bot] wrote:\r\n> Comment /oz-review\r\n",
        "unquoted mail": f"Thanks\r\n\r\n________________\r\n{MAIL_HEADER}Comment /oz-review",
        "original message": "Thanks\n\n-----Original Message-----\n@oz-agent triage this",
    },
)
def test_anything_else_is_not(body):
    assert hear(body, HANDLES) == Heard()


def test_a_handle_is_taken_literally_and_replaces_the_default():
    assert hear("@my.bot", ("my.bot",)) == MENTION
    assert hear("my.bot: @myxbot @oz-agent", ("my.bot",)) == Heard()


PIECES = ["/oz-review", "@oz-agent", " ", "\n", "\n\n", "`", "```", "~~~", "> ", "<!--", "-->", "a", "|", "-"]
TEXTS = st.lists(st.sampled_from(PIECES), max_size=15).map("".join)


@given(TEXTS)
def test_quoting_or_fencing_silences_any_text(text):
    quoted = "\n".join(f"> {line}" for line in text.split("\n"))
    assert hear(quoted, HANDLES) == hear(code_block(text), HANDLES) == Heard()


@given(TEXTS)
def test_line_endings_and_case_change_nothing(text):
    assert hear(text.replace("\n", "\r\n").upper(), HANDLES) == hear(text, HANDLES)


def test_a_mention_needs_no_spaces_in_a_script_that_has_none():
    assert hear("请@oz-agent看看", ("oz-agent",)).mention
