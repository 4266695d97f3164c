"""What tokens cost, for a call that did not say."""

import os
import re
from functools import lru_cache
from typing import NamedTuple

from loopwright.core import machine
from loopwright.core.errors import UsageError

MOST_TOKENS = 10**12
VARIABLE = "LOOPWRIGHT_PRICES"
ENTRY = re.compile(r"(\S+)=(\d*\.?\d+(?:,\d*\.?\d+){1,3})")
FORM = "MODEL=INPUT,OUTPUT[,CACHE_READ[,CACHE_WRITE]] in dollars per million tokens, with spaces between models"


class Tokens(NamedTuple):
    """No token is in two of these. Reasoning is output."""

    input: int = 0
    output: int = 0
    cache_read: int = 0
    cache_write: int = 0

    def checked(self) -> "Tokens":
        """As an agent reported them. Raises ValueError or TypeError for what is no count."""
        if not all(abs(amount) < MOST_TOKENS for amount in self):
            raise ValueError("no count of tokens")
        return Tokens(*map(int, self))


def given() -> dict[str, list[float]]:
    """The user's own prices, in the order of `Tokens`. A cached token without one costs as much as any input."""
    rates = {}
    for entry in os.environ.get(VARIABLE, "").split():
        if not (found := ENTRY.fullmatch(entry)):
            raise UsageError(f"{VARIABLE} holds {entry!r}, which is no price.", f"Write {FORM}.")
        named = [float(rate) for rate in found[2].split(",")]
        rates[found[1]] = named + named[:1] * (4 - len(named))
    return rates


def require(provider: str, model: str) -> None:
    if model not in given() and not listed(provider, model, Tokens(1000, 1000)):
        raise UsageError(
            f"No price is known for the model {model!r}, so its calls could not be kept to the limits.",
            f"Name a model in full, or set {VARIABLE} here or in {machine.env_file()}, "
            f"as in {VARIABLE}={model}=1.25,10. The form is {FORM}.",
        )


def at_rates(rates: list[float], tokens: Tokens) -> float:
    return sum(rate * amount for rate, amount in zip(rates, tokens, strict=True)) / 1e6


@lru_cache(maxsize=4096)
def listed(provider: str, model: str, tokens: Tokens) -> float | None:
    """For one response, since a long prompt may be dearer. None for a model with no known price."""
    from genai_prices import Usage, calc_price  # slow to import, and a short call never needs it

    usage = Usage(
        input_tokens=tokens.input + tokens.cache_read + tokens.cache_write,
        cache_read_tokens=tokens.cache_read,
        cache_write_tokens=tokens.cache_write,
        output_tokens=tokens.output,
    )
    try:
        return float(calc_price(usage, model, provider_id=provider).total_price)
    except LookupError:
        return None


def anthropic(
    model: str,
    input_tokens: int = 0,
    output_tokens: int = 0,
    cache_read_input_tokens: int = 0,
    cache_creation_input_tokens: int = 0,
    **_other: int,
) -> float | None:
    tokens = Tokens(input_tokens, output_tokens, cache_read_input_tokens, cache_creation_input_tokens)
    return listed("anthropic", model, tokens)
