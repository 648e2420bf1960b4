"""Makes Markdown inert: it notifies nobody, commands no bot, loads no image and hides nothing."""

import re

from markdown_it import MarkdownIt

from domain.commands import SLASH_COMMANDS

_BREAK = "\N{ZERO WIDTH SPACE}"
_PROBE = "\ue000"
# With HTML off this parser sees what GitHub will see once every tag is escaped.
_MARKDOWN = MarkdownIt("commonmark", {"html": False}).enable("table").disable("autolink")
_MARKER = re.compile(r"<!(?=--\s*(?:oz-agent-metadata|ozflow))", re.IGNORECASE)
_HAZARD = re.compile(
    rf"""
      (?P<link><(?:https?://)[^\s<>`]*+>)
    | (?P<url>(?:https?://|www\.)[^\s<`!]*+)
    | (?P<tag><(?=[A-Za-z/!?]))
    | (?P<image>(?<!!)!++(?=\[))
    | (?P<mention>(?<![A-Za-z0-9])(?:@|&commat;|&\#0*64;|&\#x0*40;)(?=\S))
    | (?P<command>/(?=(?:{"|".join(SLASH_COMMANDS)})\b)|^[ ]{{0,3}}/(?=[a-z][\w-]*+(?:\s|$)))
    """,
    re.VERBOSE | re.IGNORECASE | re.MULTILINE,
)
_AT_SIGN = re.compile(r"@|&commat;|&#0*64;|&#x0*40;", re.IGNORECASE)


def defuse(text: str) -> str:
    """Fenced and inline code stays as it is: GitHub acts on nothing there, and code must be exact."""
    text = _MARKER.sub(f"<!{_BREAK}", text.replace(_PROBE, ""))
    # Defusing can move where code starts, so look again until nothing is left to do.
    for _ in range(3):
        defused = _defuse_outside(text, _offsets_in_code(text))
        if defused == text:
            return text
        text = defused
    return _defuse_outside(text, set())


def close_fence(text: str) -> str:
    if "```" not in text and "~~~" not in text:
        return text
    last = _MARKDOWN.parse(f"{text}\n\n{_PROBE}")[-1]
    return f"{text}\n{last.markup}" if last.type == "fence" else text


def _offsets_in_code(text: str) -> set[int]:
    """The parser gives no positions within a line, so each hazard carries its own through the parse."""
    probed, hazards = _HAZARD.subn(lambda hazard: f"{hazard[0]}{_PROBE}{hazard.start()}{_PROBE}", text)
    if not hazards:
        return set()
    return {
        int(offset)
        for block in _MARKDOWN.parse(probed)
        for token in block.children or [block]
        if token.type in ("fence", "code_inline")
        for offset in re.findall(rf"{_PROBE}(\d+){_PROBE}", token.content)
    }


def _defuse_outside(text: str, code: set[int]) -> str:
    def replacement(hazard: re.Match[str]) -> str:
        found = hazard[0]
        if hazard.start() in code:
            return found
        match hazard.lastgroup:
            case "link" | "url":
                # GitHub would read a backtick that touches an address as part of it.
                return _AT_SIGN.sub("%40", found) + (" " if text.startswith("`", hazard.end()) else "")
            case "tag":
                return "&lt;"
            case "image":
                return ""
            case "mention":
                return found if text.startswith(_BREAK, hazard.end()) else f"@{_BREAK}"
        return found + _BREAK

    return _HAZARD.sub(replacement, text)
