"""Turns a budget in dollars into one in tokens."""

from collections.abc import Mapping
from dataclasses import dataclass
from decimal import Decimal

from domain.agents import AgentConfig
from harness.turn import HarnessError

MILLION = 1_000_000

# Each model's dearest rate, in dollars per million tokens.
PRICES = {
    "gpt-5.6": 45.0,
    "gpt-5.6-sol": 45.0,
    "gpt-5.6-terra": 22.5,
    "gpt-5.6-luna": 9.0,
    "kimi-k2.7-code": 4.0,
    "kimi-k2.7-code-fast": 8.0,
    "minimax-m3": 1.2,
    "qwen3.7-plus": 1.6,
}
_CLAUDE_FAMILIES = {
    "haiku": 5.0,
    "sonnet-5": 10.0,
    "sonnet": 15.0,
    "fable": 50.0,
    "opus-4-0": 75.0,
    "opus-4-1": 75.0,
    "opus-4-2025": 75.0,
}
_OTHER_CLAUDE = 25.0


@dataclass(frozen=True)
class Allowance:
    tokens: int
    """Counted at the dearest rate, so a cheaper token may count as a fraction."""
    price: float | None
    price_is_guessed: bool = False


def allowance(config: AgentConfig, operator_prices: Mapping[str, float]) -> Allowance:
    price = {**PRICES, **operator_prices}.get(config.api_model)
    if config.rollout_budget_tokens:
        return Allowance(config.rollout_budget_tokens, price)
    if price:
        return Allowance(_tokens(config, price), price)
    if config.harness == "claude":
        # Claude Code applies its own prices. The guess bounds the calls that it does not see.
        guess = next((rate for name, rate in _CLAUDE_FAMILIES.items() if name in config.model), _OTHER_CLAUDE)
        return Allowance(_tokens(config, guess), guess, price_is_guessed=True)
    raise HarnessError(
        f"The model {config.model} has no price, so a budget in dollars cannot limit it. Set "
        f"OZFLOW_MODEL_PRICES={config.model}=<dollars per million tokens>, or give a budget in tokens."
    )


def _tokens(config: AgentConfig, price: float) -> int:
    return max(1, int(Decimal(str(config.max_budget_usd)) * MILLION / Decimal(str(price))))


def reminders(tokens: int) -> list[int]:
    """How many tokens are left when Codex tells the model to wrap up."""
    return [max(1, tokens // 10)] if tokens > 1 else []
