"""The one parser for commands and mentions, wherever they were typed."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache

from domain.text.parser import Parser

SLASH_COMMANDS = ("oz-review", "warp-agent-review", "oz-verify")

# Escapes and entities stay as typed. Links are left to `_ADDRESS`, as the parser is slow on many brackets.
_MARKDOWN = Parser(html=True, without=["text_join", "link", "image", "autolink"])
_ADDRESS = re.compile(r"(?:https?://|www\.)[^\s)]*+|\]\([^\s()]*+(?: \"[^\"\n]*+\")?", re.IGNORECASE)
# Some mail programs quote the earlier message under a header alone, with no `>`.
_EARLIER_MAIL = re.compile(r"-- ?Original Message ?--|\bFrom: (?:.{0,200}\nSent: |.{0,100}<notifications@)")
# Only ASCII continues a word: Chinese and Japanese put no space around a mention.
_START = r"(?a:(?<![\w@/.:=+\\`~-]))"
_END = r"(?a:(?![\w@-]|[./]\w))"
_PAUSE = r" ?[,:]?(?u:\s)++"
_QUOTING_TAG = re.compile(r"<(/?)(?:blockquote|code|pre|kbd|samp|tt)\b", re.IGNORECASE)
_HTML = re.compile(r"(<!--.*?(?:-->|\Z)|</?[A-Za-z][^<>]*>)", re.DOTALL)
# Stands where something unspoken was, so that the words on either side do not join into a command.
_GAP = " \N{OBJECT REPLACEMENT CHARACTER} "


@dataclass(frozen=True)
class Heard:
    review: bool = False
    verify: bool = False
    mention: bool = False


def hear(body: str, handles: tuple[str, ...]) -> Heard:
    lowered = body.lower()
    if not any(word.lower() in lowered for word in (*SLASH_COMMANDS, *handles)):
        return Heard()
    spoken = spoken_text(body.removeprefix("\ufeff"))
    return Heard(*(bool(pattern.search(spoken)) for pattern in _patterns(handles)))


def mention_pattern(handles: tuple[str, ...]) -> str:
    return rf"@(?:{'|'.join(map(re.escape, handles))})(?:\[bot\])?"


@cache
def _patterns(handles: tuple[str, ...]) -> list[re.Pattern[str]]:
    mention = mention_pattern(handles)
    review = rf"/oz-review|/warp-agent-review|{mention}{_PAUSE}/review"
    verify = rf"/oz-verify|{mention}{_PAUSE}/verify"
    return [re.compile(f"{_START}(?a:{form}){_END}", re.IGNORECASE) for form in (review, verify, mention)]


def spoken_text(body: str) -> str:
    """The author's own words: no quotes, code or hidden comments."""
    spoken = []
    quoted = 0
    for piece, is_markup in _pieces(body):
        if not is_markup:
            spoken.append("" if quoted else piece)
            continue
        if tag := _QUOTING_TAG.match(piece):
            quoted = max(0, quoted + (-1 if tag[1] else 1))
        spoken.append(_GAP)
    return _ADDRESS.sub(_GAP, _EARLIER_MAIL.split("".join(spoken), maxsplit=1)[0])


def _pieces(body: str) -> Iterator[tuple[str, bool]]:
    for block in _MARKDOWN.parse(body):
        for token in block.children or [block]:
            match token.type:
                case "text":
                    yield token.content, False
                case "text_special":
                    yield token.markup, False
                case "softbreak" | "hardbreak":
                    yield "\n", False
                case "blockquote_open" | "blockquote_close":
                    yield "<blockquote>" if token.nesting > 0 else "</blockquote>", True
                case "html_block" | "html_inline":
                    for index, part in enumerate(_HTML.split(token.content)):
                        yield part, index % 2 == 1
                case "strong_open" | "strong_close" | "em_open" | "em_close":
                    yield " ", False
                case _:
                    yield "", True
