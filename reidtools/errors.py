"""The error that a user can act on."""

from collections.abc import Iterable
from difflib import get_close_matches


class ReIDError(ValueError):
    """Bad input or a bad setting. Commands print the message alone, with no traceback."""


def suggest(name: str, choices: Iterable[str]) -> str:
    """A sentence that offers the choice nearest to a mistyped name, or else lists them all."""
    by_folded = {choice.casefold(): choice for choice in choices}
    nearest = get_close_matches(name.casefold(), by_folded, n=1)
    if nearest:
        return f"Did you mean '{by_folded[nearest[0]]}'?"
    return f"Choose from: {', '.join(sorted(by_folded.values()))}."
