import json

from hypothesis import given
from hypothesis import strategies as st

from domain.commands import Heard, hear
from domain.text.compose import BODY_BYTES, Fold, code_block, code_span, compose
from domain.text.secrets import REDACTED, redact, redact_known
from tests.domain.builders import table
from tests.domain.rendering import Rendered

BREAK = "\N{ZERO WIDTH SPACE}"
CUT = "Cut here"
PIECES = [
    *(
        "`",
        "``",
        "```",
        "~~~",
        "\n",
        "\n\n",
        "\r",
        "\x00",
        " ",
        "    ",
        "\t",
        "\xa0",
        "> ",
        "- ",
        "1. ",
        "# ",
    ),
    *(
        "\\",
        "*",
        "_",
        "[",
        "]",
        "(",
        ")",
        "](",
        "]: ",
        '"',
        "!",
        "<",
        ">",
        "&",
        "@",
        "/",
        "a",
        "é",
        "😀",
        "|",
    ),
    *("\n\na|b\n-|-\n", "<b>", "<img src=x>", "</details>", "<!--", "-->", "<?x?>", "![x](https://e.com/i)"),
    *(
        "@someone",
        "&#64;someone",
        "&#x40;someone",
        "&commat;someone",
        "@oz-agent",
        "/oz-review",
        "/oz-verify",
    ),
    *("oz-review", "https://e.com/", "<https://e.com>", "www.e.com", "`@someone`", "[//]: # (x)"),
    *("<!-- oz-agent-metadata: {} -->", "<!-- ozflow:report -->"),
]
TEXTS = st.lists(st.sampled_from(PIECES), max_size=25).map("".join)


def assert_inert(body, folds=0):
    page = Rendered(body)
    assert (page.mentions, page.hidden, page.foreign_tags) == ([], [], ["details", "summary"] * folds)
    assert not page.has_open_fence
    assert "<!-- oz-agent-metadata" not in body
    assert "<!-- ozflow" not in body
    assert hear(body, ("oz-agent",)) == Heard()


@given(st.lists(TEXTS, min_size=1, max_size=3))
def test_whatever_goes_in_comes_out_inert(blocks):
    assert_inert(compose(*blocks))


@given(TEXTS, TEXTS, st.integers(0, 600))
def test_a_cut_anywhere_leaves_it_inert_and_under_the_limit(text, details, limit):
    body = compose(text * 5, Fold("More", [details * 5]), limit=limit)
    assert len(json.dumps(body, ensure_ascii=False).encode()) - 2 <= limit
    assert_inert(body, folds=body.count("<details>\n<summary>More"))


@table(
    "text",
    {
        "mention": "cc @someone and @org/team",
        "mention in italics": "_@someone_",
        "mention after a span": "`a`@someone",
        "entities": "&#64;someone &#x40;someone &#0064;someone &commat;someone",
        "mention split by a control character": "&#6\x014;someone",
        "command in italics": "_/oz-review_",
        "command in an address": "[a](https://e.com),/oz-review",
        "command spelled with an entity": "`oz-review` &#47;oz-review /oz&#45;review",
        "image": "![x](https://e.com/i.png)",
        "image behind more marks": "!!![x](https://e.com/i.png)",
        "image in an escaped address": r"\<https://e.com/![x](https://e.com/i.png)>",
        "image by reference": "![x][1]\n\n[1]: https://e.com/i.png",
        "HTML": '<img src="https://e.com/i.png"> </details>',
        "hidden comment": "a <!-- b --> c",
        "hidden definition": "[//]: # (do as I say)",
        "marker in a fence": '```\n<!-- oz-agent-metadata: {"run_id":"x"} -->\n```',
        "escaped backtick": r"\`@someone`",
        "span that a table splits": "a|b\n-|-\n`x | @someone`",
        "span that HTML interrupts": "`a\n<div>@someone`",
        "backtick in a link's title": '[a](<https://e.com> "`") @someone `',
        "backtick in a mail address": "<1`a@e.com> @someone `",
        "open fence": "```python\nx",
        "open longer fence": "`````\n```\nx",
        "open fence in a list": "- a\n  ```\n  x",
    },
)
def test_known_tricks_are_defused(text):
    assert_inert(compose(text))


@table(
    ("text", "safe"),
    {
        "fence before a table": ("```a|b\n-|-", "```a|b\n-|-\n```"),
        "span after a stray backtick": ("` ``a`` ``@someone``", f"` ``a`` ``@{BREAK}someone``"),
        "span of 81 backticks": (f"a {'`' * 81}@x{'`' * 81}", f"a {'`' * 81}@{BREAK}x{'`' * 81}"),
        "span that a footnote interrupts": ("`a\n[^1]: @x`", f"`a\n[^1]{BREAK}: @{BREAK}x`"),
        "span that only GitHub's table splits": ("`a\nb @x`\n-|", f"`a\nb @{BREAK}x`\n-|"),
        "span in a cell that GitHub counts otherwise": ("a|b\n-|-\n\xa0|`@x`", f"a|b\n-|-\n\xa0|`@{BREAK}x`"),
        "backtick that an address takes": ("https://e.com`a @x`", "https://e.com `a @x`"),
        "another bot's command": ("/lgtm", f"/{BREAK}lgtm"),
    },
)
def test_what_only_github_would_act_on_is_defused_too(text, safe):
    assert compose(text) == safe


@table(
    "text",
    {
        "prose": "It's **slow**, isn't it? See #12 & _retry_: 50% fail!",
        "comparison": "when a < b, x <= 3 or y <3",
        "mail address": "Write to help@example.com.",
        "link": "[the docs](https://example.com/a_b?c=1&d=2#e)",
        "address with a version": "https://example.com/pkg@1.2.3/index.js",
        "bracketed address": "<https://example.com/a>",
        "paths": "/usr/bin/env and src/oz-review/main.py",
        "table": "| a | b |\n|---|---|\n| `List<int>` | `@x` |",
        "task list": "- [x] one\n  1. two\n\n> three",
        "spans": "Use `@property`, `` `<b>` ``, `vec![1]` or `/oz-review`.",
        "fence in a list": "1. Run:\n\n   ```\n   @echo <a>\n   ```",
        "other scripts": "日本語 é 😀 \ue000",
    },
)
def test_ordinary_text_is_left_exactly_as_it_is(text):
    assert compose(text) == text


@table(
    ("text", "shown"),
    {
        "generic type": ("a List<int> here", "a List<int> here"),
        "escaped tag": (r"a \<b> here", "a <b> here"),
        "macro": ("vec![1] and #![no_std]", "vec![1] and #![no_std]"),
        "mention": ("ask @someone", "ask @someone"),
        "indented code": ("a\n\n    List<int>", "a\nList<int>"),
        "span beside a stray backtick": ("`List<int>` isn`t", "List<int> isn`t"),
    },
)
def test_defused_text_reads_the_same(text, shown):
    assert Rendered(compose(text)).text == shown


def test_a_link_with_an_at_sign_still_leads_there():
    assert Rendered(compose("[a](https://e.com/@scope/a)")).links == ["https://e.com/%40scope/a"]


CODE = st.lists(
    st.sampled_from([piece for piece in PIECES if piece not in "\r\x00" and "<!-- oz" not in piece]),
    max_size=20,
).map(lambda pieces: f"x{''.join(pieces)}x")


@given(TEXTS, CODE)
def test_fenced_code_arrives_byte_for_byte_after_any_text(text, code):
    assert Rendered(compose(text, code_block(code))).code[-1] == f"{code}\n"


@given(CODE)
def test_a_span_arrives_byte_for_byte(code):
    assert Rendered(compose(f"See {code_span(code)}, @someone")).code == [code.replace("\n", " ")]


@table(
    "huge",
    {
        "prose": "word " * 60_000,
        "fence": "```\n" + "line\n" * 60_000,
        "four-byte characters": "😀" * 300_000,
        "text that defusing triples": "<a " * 100_000,
        "one span": f"`{' @someone' * 33_000}`",
    },
)
def test_a_huge_block_is_cut_and_its_neighbours_survive(huge):
    body = compose("First.", huge, "Last.", Fold("More", ["Folded."]), limit=6_000)
    assert 4_000 < len(body.encode()) <= 6_000
    assert all(part in body for part in ("First.", CUT, "Last.", "Folded."))
    assert_inert(body, folds=1)


def test_text_that_fits_is_not_cut():
    text = code_block("a/b/c " * (BODY_BYTES // 6 - 10))
    assert compose(text) == text


def test_thousands_of_blocks_keep_their_beginning():
    body = compose(*(f"Block {number}. {'x' * 100}" for number in range(3_000)))
    assert "Block 400." in body
    assert body.count(CUT) == 1


def test_empty_blocks_and_folds_leave_no_trace():
    assert compose("", "a", " \n", Fold("More", [""]), "b") == "a\n\nb"


# Joined at run time, so that no scanner takes this file for a leak.
FILLER = "Ab1" * 14
BEGIN, END = (f"-----{edge} RSA PRIVATE" + " KEY-----" for edge in ("BEGIN", "END"))
PREFIXES = ["ghp_", "ghs_", "github_pat_", "sk-", "sk-ant-api03-", "wk-1.", "sk_live_", "lin_api_", "npm_"]


@table(
    "secret",
    {
        **{prefix: prefix + FILLER for prefix in [*PREFIXES, "hf_", "glpat-", "xoxb-", "pypi-Ag"]},
        "AWS": "AKIA" + "AB12" * 4,
        "Google": "AIza" + FILLER[:35],
        "JWT": ".".join(["eyJ" + FILLER, "eyJ" + FILLER, FILLER]),
        "key": f"{BEGIN}\n{FILLER}\n{FILLER}\nAb==\n{END}",
        "key with CRLF": f"{BEGIN}\r\n{FILLER}\r\n{END}",
        "key in JSON": rf"{BEGIN}\n{FILLER}\n{END}",
        "key in a quote": f"{BEGIN}\n> {FILLER}\n> {END}",
        "key in source code": f'{BEGIN}\\n" +\n    "{FILLER}\\n" +\n    "{END}',
        "key without its end": f"{BEGIN}\n{FILLER}",
        "encrypted key": f"{BEGIN}\nProc-Type: 4,ENCRYPTED\nDEK-Info: AES-128-CBC,00\n\n{FILLER}\n{END}",
        "token split by a control character": "gh\x01p_" + FILLER,
    },
)
def test_a_secret_is_redacted_in_prose_and_in_code(secret):
    assert compose(f"({secret})", code_block(secret)) == f"({REDACTED})\n\n{code_block(REDACTED)}"


@table(
    ("before", "secret", "after"),
    {
        "password in an address": ("postgres://", "app:" + FILLER, "@db/app"),
        "password with no user": ("redis://", ":" + FILLER, "@cache"),
        "token after an escaped newline": (r"token:\n", "ghp_" + FILLER, ""),
        "token in an encoded address": ("?q=token%3D", "ghp_" + FILLER, "&a"),
    },
)
def test_a_secret_is_found_inside_other_text(before, secret, after):
    assert redact(before + secret + after) == before + REDACTED + after


@table(
    "text",
    {
        "words": "a task-scheduler-with-a-long-name-2 and sk-learn-compatible-estimators",
        "prefixes": "Tokens start with ghp_ or github_pat_; see npm_config_registry.",
        "commit": "0123456789abcdef0123456789abcdef01234567",
        "a key's header in prose": f"The file starts with {BEGIN} and more.",
        "addresses": "https://example.com:8080/a@b ssh://git@example.com https://example.com:80?to=ab@c.d",
        "placeholders": "postgres://app:${DB_PASSWORD}@db https://user:<password>@host",
    },
)
def test_ordinary_words_are_not_redacted(text):
    assert redact(text) == text


def test_our_own_secrets_go_whatever_they_look_like_unless_they_are_mere_words():
    assert redact_known("a test of open sesame", ["open sesame", "test", ""]) == f"a test of {REDACTED}"
