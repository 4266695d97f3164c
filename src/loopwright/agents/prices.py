"""What tokens cost, for a call that did not say."""

from functools import lru_cache


@lru_cache(maxsize=4096)
def anthropic(
    model: str,
    input_tokens: int = 0,
    output_tokens: int = 0,
    cache_read_input_tokens: int = 0,
    cache_creation_input_tokens: int = 0,
    **_other: int,
) -> float | None:
    """None for a model with no known price."""
    from genai_prices import Usage, calc_price  # slow to import, and a short call never needs it

    usage = Usage(
        input_tokens=input_tokens + cache_read_input_tokens + cache_creation_input_tokens,
        cache_read_tokens=cache_read_input_tokens,
        cache_write_tokens=cache_creation_input_tokens,
        output_tokens=output_tokens,
    )
    try:
        return float(calc_price(usage, model, provider_id="anthropic").total_price)
    except LookupError:
        return None
