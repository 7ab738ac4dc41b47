"""Keeps an edit of a config template from passing the gate on pods that never read its result.

flux.yaml restarts a target's pods when its values change, but one template cannot see another.
"""

import re
from typing import Any

from actions import Failed

COUNTER = re.compile(r"\$restarts := (\d+)")


def templates_of(objects: list[Any], template_type: str) -> dict[str, str]:
    """The text of each, by name."""
    templates = (item for item in objects if item["kind"] == "Template" and item["spec"]["type"] == template_type)
    return {item["metadata"]["name"]: "".join(item["spec"]["manifests"]) for item in templates}


def counters_of(objects: list[Any]) -> dict[str, list[str]]:
    return {name: found for name, text in templates_of(objects, "reconciler").items() if (found := COUNTER.findall(text))}


def require_restart(pinned: list[Any], promoted: list[Any]) -> None:
    """Compares the objects of two commits of main. A template without the counter cannot restart pods on request."""
    before, after = templates_of(pinned, "config"), templates_of(promoted, "config")
    edited = [name for name, text in after.items() if before.get(name, text) != text]
    unraised = [name for name, counter in counters_of(promoted).items() if counters_of(pinned).get(name) == counter]
    if edited and unraised:
        raise Failed(
            f"The Template {edited[0]} has changed. That restarts no pod, so nothing would show whether it breaks them. "
            f"Add one to $restarts in the Template {unraised[0]}, and push again."
        )
