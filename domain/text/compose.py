"""The one gate that text passes on its way to GitHub. Effects accept only what `compose` returns."""

import re
from dataclasses import dataclass
from itertools import groupby
from typing import NewType

from domain.text.defuse import close_fence, defuse
from domain.text.secrets import redact

Markdown = NewType("Markdown", str)

# GitHub takes 65,536 characters. Counting bytes also bounds history; the rest is for our frame.
BODY_BYTES = 56_000
_CUT_NOTE = "\n\n_(Cut here to fit GitHub's size limit.)_"
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\ud800-\udfff]")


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

    frames = sum(len(folded(section.title, Markdown(""))) + 2 for section in sections)
    shares = _shares([sum(_cost(block) for block in section.blocks) for section in sections], limit - frames)
    bodies = [_fit(section.blocks, share) for section, share in zip(sections, shares, strict=True)]
    return Markdown(
        "\n\n".join(
            folded(section.title, body) if section.title else body
            for section, body in zip(sections, bodies, strict=True)
        )
    )


def folded(title: str, body: Markdown) -> Markdown:
    return Markdown(f"<details>\n<summary>{title}</summary>\n\n{body}\n\n</details>")


def one_line(text: str) -> str:
    return " ".join(text.split())


def code_span(text: str) -> str:
    text = " ".join(text.splitlines())
    ticks = "`" * (_longest_ticks(text) + 1)
    return f"{ticks} {text} {ticks}" if "`" in text else f"`{text}`"


def code_block(text: str, info: str = "") -> str:
    fence = "`" * max(3, _longest_ticks(text) + 1)
    return f"{fence}{info}\n{text}\n{fence}" if text else f"{fence}{info}\n{fence}"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def _longest_ticks(text: str) -> int:
    return max(map(len, re.findall("`+", text)), default=0)


def _cleaned(blocks: list[str]) -> list[str]:
    cleaned = (redact(_CONTROL.sub("", block)).strip() for block in blocks)
    return [block for block in cleaned if block]


def _cost(block: str) -> int:
    """Bytes, with room for the separator, a closing fence and every escape that defusing could add."""
    return len(block.encode()) + 3 * sum(map(block.count, "<@/`~")) + 8


def _shares(costs: list[int], limit: int) -> list[int]:
    """Short parts keep all they need, and the long ones share the rest evenly."""
    shares = [0] * len(costs)
    for done, index in enumerate(sorted(range(len(costs)), key=costs.__getitem__)):
        shares[index] = min(costs[index], limit // (len(costs) - done))
        limit -= shares[index]
    return shares


def _fit(blocks: list[str], limit: int) -> Markdown:
    costs = [_cost(block) for block in blocks]
    room = limit
    # Cut first and defuse afterwards: a cut can turn the inside of a code span into live text.
    while room > 0:
        shares = _shares(costs, room)
        kept = [
            close_fence(block) if share >= cost else _cut(block, share)
            for block, cost, share in zip(blocks, costs, shares, strict=True)
        ]
        text = defuse("\n\n".join(kept))
        if len(text.encode()) <= limit:
            return Markdown(text)
        room = room * 3 // 4
    return Markdown("")


def _cut(block: str, limit: int) -> str:
    kept = block.encode()[: max(0, limit - len(_CUT_NOTE) - 16)].decode(errors="ignore")
    return close_fence(kept) + _CUT_NOTE
