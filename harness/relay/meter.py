"""Counts what a turn spends from the model's own replies, whoever in the sandbox made the call."""

import json
from dataclasses import astuple, dataclass, field

from harness.budgets import MILLION, Allowance
from harness.relay.dialects import Dialect, Tokens
from harness.turn import Cost, Json

_BYTES_PER_TOKEN = 4


@dataclass
class Meter:
    allowance: Allowance
    total: Tokens = field(default_factory=Tokens)

    @property
    def exhausted(self) -> bool:
        return self.total.billed >= self.allowance.tokens

    def charge(self, tokens: Tokens) -> None:
        self.total = Tokens(*map(sum, zip(astuple(self.total), astuple(tokens), strict=True)))

    def cost(self, price: float | None = None) -> Cost:
        price = price or self.allowance.price
        usd = None if price is None else round(self.total.billed * price / MILLION, 6)
        return Cost(usd, self.total.input, self.total.cached, self.total.output)


def tokens_of(dialect: Dialect, request: bytes, reply: bytes) -> Tokens:
    """A reply that was cut short, or that reports nothing, is estimated from its size."""
    usage: Json = {}
    written = 0
    for event in _events(reply):
        carrier = event.get("message") or event.get("response") or event
        if isinstance(carrier, dict) and isinstance(carrier.get("usage"), dict):
            usage |= {name: count for name, count in carrier["usage"].items() if count}
            written = 0
        else:
            written += len(str(event.get("delta") or event.get("item") or ""))
    if not usage:
        usage = {"input_tokens": len(request) // _BYTES_PER_TOKEN}
    unreported = written // _BYTES_PER_TOKEN
    return dialect.tokens({**usage, "output_tokens": usage.get("output_tokens", 0) + unreported})


def _events(reply: bytes) -> list[Json]:
    documents = [line[5:] for line in reply.splitlines() if line.startswith(b"data:")] or [reply]
    return [event for event in map(parsed, documents) if event]


def parsed(document: bytes) -> Json | None:
    try:
        value = json.loads(document)
    except (ValueError, RecursionError):
        return None
    return value if isinstance(value, dict) else None
