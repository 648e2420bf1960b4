"""Makes Markdown inert: it notifies nobody, commands no bot, loads no image and hides nothing."""

import re

from markdown_it.token import Token

from domain.commands import SLASH_COMMANDS
from domain.text.parser import Parser

_BREAK = "\N{ZERO WIDTH SPACE}"
# A noncharacter, which no real text holds.
PROBE = "\ufdd0"
# GitHub reads a longer run of backticks as text.
_LONGEST_SPAN_MARK = 80
# These see what GitHub will see once every tag and link definition is defused.
_BLOCKS = Parser(html=False, without=["reference", "inline"])
_INLINES = Parser(html=False, without=["autolink", "emphasis", "image", "entity"])
_FLAGS = re.VERBOSE | re.IGNORECASE | re.MULTILINE | re.ASCII
_MARKER = re.compile(r"<!(?=--\s*(?:oz-agent-metadata|ozflow))", re.IGNORECASE)
_SIGNS = rf"""
      (?P<image>!(?=\[))
    | (?P<definition>\](?=:))
    | (?P<mention>(?<![a-z0-9])(?:@|&commat;|&\#0*64;|&\#x0*40;)(?=[^\s{_BREAK}]))
    | (?P<command>(?<![a-z0-9])/(?:{"|".join(SLASH_COMMANDS)}))
"""
_SIGN = re.compile(_SIGNS, _FLAGS)
_HAZARD = re.compile(
    rf"""
      (?P<address>(?:<(?=https?://[^\s<>`|]*+>))?(?:(?:https?|ftp)://|www\.)[^\s<`]*+)
    | (?P<tag><(?=[a-z/!?]|[^\s<>@{_BREAK}]++@))
    | {_SIGNS}
    | (?P<other_command>^[ ]{{0,3}}/(?=[a-z][\w-]*+(?:\s|$)))
    """,
    _FLAGS,
)
# On GitHub a line that opens HTML or a footnote ends the paragraph, even in the middle of a span.
_INTERRUPTION = re.compile(r"\n(?=[ \t]*+(?:<|\[\^))")
# Left in a paragraph, this row means a malformed table, and GitHub has its own view of where that ends.
_DELIMITER_ROW = re.compile(r"\n(?=[ \t|:]*+-)[ \t|:-]++$", re.MULTILINE)
# The parser strips any kind of space from a table's row, and GitHub only the plain ones.
_ODD_ROW_EDGE = re.compile(r"[^\S \t\n][ \t]*+\||\|[ \t]*+[^\S \t\n][ \t]*+$", re.MULTILINE)
_PROBED = re.compile(rf"{PROBE}(\d+){PROBE}")


def defuse(text: str) -> str:
    """Fenced and inline code stays as it is: GitHub acts on nothing there, and code must be exact."""
    text = _MARKER.sub(f"<!{_BREAK}", text.replace(PROBE, ""))
    # Defusing can move where code starts, so look again until nothing is left to do.
    for _ in range(4):
        defused = _defuse_outside(text, *_offsets_in_code(text))
        if defused == text:
            return text
        text = defused
    return _defuse_outside(text, set(), set())


def close_fence(text: str) -> str:
    if "```" not in text and "~~~" not in text:
        return text
    last = _BLOCKS.parse(f"{text}\n\n{PROBE}")[-1]
    return f"{text}\n{last.markup}" if last.type == "fence" else text


def _offsets_in_code(text: str) -> tuple[set[int], set[int]]:
    """The hazards that are surely in code, and those that may be."""
    # The parser gives no positions within a line, so each hazard carries its own through the parse.
    probed, hazards = _HAZARD.subn(
        lambda hazard: (
            f"{hazard[0][0]}{PROBE}{hazard.start()}{PROBE}{hazard[0][1:]}"
            if hazard.lastgroup == "address"
            else f"{hazard[0]}{PROBE}{hazard.start()}{PROBE}"
        ),
        text,
    )
    sure: set[int] = set()
    doubtful: set[int] = set()
    is_muddled = bool(_ODD_ROW_EDGE.search(text))
    for block in _BLOCKS.parse(probed) if hazards else ():
        is_muddled |= block.type == "inline" and bool(_DELIMITER_ROW.search(block.content))
        if block.type in ("fence", "code_block"):
            # Whether an indent makes code depends on what stands before our text.
            (sure if block.type == "fence" else doubtful).update(_offsets(block))
        elif block.type == "inline" and "`" in block.content and PROBE in block.content:
            tokens = _INLINES.parseInline(_INTERRUPTION.sub(PROBE * 2, block.content))[0].children or []
            spans = [token for token in tokens if token.type == "code_inline"]
            (doubtful if is_muddled or not _pair_cleanly(spans, block) else sure).update(
                *map(_offsets, spans)
            )
    return sure, doubtful


def _offsets(token: Token) -> list[int]:
    return [int(offset) for offset in _PROBED.findall(token.content)]


def _pair_cleanly(spans: list[Token], block: Token) -> bool:
    """With a backtick left over, parsers disagree on which of the others make a span."""
    used = sum(2 * len(span.markup) + span.content.count("`") for span in spans)
    return used == block.content.count("`") and all(
        len(span.markup) <= _LONGEST_SPAN_MARK and PROBE * 2 not in span.content for span in spans
    )


def _defuse_outside(text: str, code: set[int], maybe_code: set[int]) -> str:
    def replacement(hazard: re.Match[str]) -> str:
        found, start = hazard[0], hazard.start()
        if start in code:
            return found
        if hazard.lastgroup == "address":
            # GitHub would read a backtick that touches an address as part of it.
            return _SIGN.sub(_in_address, found) + (" " if text.startswith("`", hazard.end()) else "")
        # In code, or after a backslash, an entity would show as it is spelled.
        if hazard.lastgroup == "tag" and start not in maybe_code and text[start - 1 : start] != "\\":
            return "&lt;"
        return f"/{_BREAK}{found[1:]}" if hazard.lastgroup == "command" else found + _BREAK

    return _HAZARD.sub(replacement, text)


def _in_address(sign: re.Match[str]) -> str:
    """Percent-encoding keeps the address working."""
    if sign.lastgroup == "command":
        return sign[0].replace("-", "%2D")
    return "%40" if sign.lastgroup == "mention" else sign[0] + _BREAK
