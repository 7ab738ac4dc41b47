"""An environment's autoMerge and soakMinutes, and the status with which its pull request's job tells the gate to merge."""

import json
from dataclasses import dataclass

# The descriptions of a successful status. The gate merges nothing without one of them.
AFTER_THE_GATE = "Merges once the gate has judged the commit before it"
AT_ONCE = "Merges without waiting for the gate's verdict on the commit before it"


@dataclass(frozen=True)
class Options:
    auto_merge: bool = False
    soak_minutes: float = 0


def options_variable(environment: str) -> str:
    return f"KALYPSO_GATE_{environment.upper()}"


def merge_context(environment: str) -> str:
    return f"kalypso/auto-merge/{environment}"


def read_options(text: str) -> Options | None:
    """None if the variable is damaged."""
    try:
        value = json.loads(text or "{}")
        auto_merge, minutes = value.get("autoMerge", False), value.get("soakMinutes", 0)
    except (ValueError, AttributeError):
        return None
    is_valid = isinstance(auto_merge, bool) and type(minutes) in (int, float) and 0 <= minutes < float("inf")
    return Options(auto_merge, minutes) if is_valid else None
