"""The one gate that text passes on its way to GitHub. Effects accept only what `compose` returns."""

import re
from dataclasses import dataclass
from itertools import groupby
from typing import NewType

from domain.text.defuse import PROBE, close_fence, defuse
from domain.text.secrets import redact

Markdown = NewType("Markdown", str)

# GitHub takes 65,536 characters. Counting bytes of JSON also bounds history; the rest is for our frame.
BODY_BYTES = 56_000
_CUT_NOTE = "\n\n_(Cut here to fit GitHub's size limit.)_"
_SMALLEST_PART = 200
_CONTROL = re.compile(rf"[\x00-\x08\x0b-\x1f\ud800-\udfff{PROBE}]")


@dataclass(frozen=True)
class Fold:
    """A collapsed section. The title is our own text."""

    title: str
    blocks: list[str]


def compose(*blocks: str | Fold, limit: int = BODY_BYTES) -> Markdown:
    """Join blocks into one body that is redacted, defused and at most `limit` bytes long."""
    sections: list[Fold] = []
    for is_text, group in groupby(blocks, lambda block: isinstance(block, str)):
        members = list(group)
        if is_text:
            sections.append(Fold("", [block for block in members if isinstance(block, str)]))
        sections += [block for block in members if isinstance(block, Fold)]
    sections = [Fold(section.title, _cleaned(section.blocks)) for section in sections]
    sections = [section for section in sections if section.blocks]

    room = limit
    # What defusing adds is known only afterwards. It cannot come first: a cut can turn code into live text.
    while room > 0:
        text = _fit(sections, room)
        if (size := _size(text)) <= limit:
            return Markdown(text)
        room = min(room, sum(map(_section_size, sections))) * limit // size * 19 // 20
    return Markdown("")


def clipped(block: str, limit: int) -> str:
    """One of many parts of a block, kept from crowding out or swallowing the others."""
    return _cut(_clean(block), limit)


def folded(title: str, body: Markdown) -> Markdown:
    return Markdown(f"<details>\n<summary>{title}</summary>\n\n{body}\n\n</details>")


def one_line(text: str) -> str:
    return " ".join(text.split())


def code_span(text: str) -> str:
    text = " ".join(text.splitlines()) or " "
    ticks = "`" * (_longest_ticks(text) + 1)
    return f"{ticks} {text} {ticks}" if "`" in text else f"`{text}`"


def code_block(text: str, info: str = "") -> str:
    fence = "`" * max(3, _longest_ticks(text) + 1)
    return f"{fence}{info}\n{text}\n{fence}" if text else f"{fence}{info}\n{fence}"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def _longest_ticks(text: str) -> int:
    return max(map(len, re.findall("`+", text)), default=0)


def _clean(block: str) -> str:
    return redact(_CONTROL.sub("", block)).strip()


def _cleaned(blocks: list[str]) -> list[str]:
    return [block for block in map(_clean, blocks) if block]


def _size(text: str) -> int:
    """Bytes in a JSON string."""
    return len(text.encode()) + sum(map(text.count, '"\\\n\t'))


def _section_size(section: Fold) -> int:
    return sum(map(_size, section.blocks))


def _shares(costs: list[int], limit: int) -> list[int]:
    """Short parts keep all they need, and the long ones share the rest evenly."""
    shares = [0] * len(costs)
    for done, index in enumerate(sorted(range(len(costs)), key=costs.__getitem__)):
        shares[index] = min(costs[index], limit // (len(costs) - done))
        limit -= shares[index]
    return shares


def _fit(sections: list[Fold], room: int) -> str:
    parts = []
    for section, share in zip(sections, _shares(list(map(_section_size, sections)), room), strict=True):
        blocks = section.blocks
        if share < min(_section_size(section), _SMALLEST_PART * len(blocks)):
            blocks = ["\n\n".join(blocks)]
        kept = map(_cut, blocks, _shares(list(map(_size, blocks)), share))
        body = Markdown(defuse("\n\n".join(kept)))
        parts.append(folded(section.title, body) if section.title else body)
    return "\n\n".join(parts)


def _cut(block: str, limit: int) -> str:
    if _size(block) <= limit:
        return close_fence(block)
    room = max(0, limit - _size(_CUT_NOTE))
    kept = block[:room]
    while (size := _size(kept)) > room:
        kept = kept[: len(kept) * room // size]
    return close_fence(kept) + _CUT_NOTE
