"""What cd.yaml and check-promote.yaml know of the chain of environments."""

import re

from actions import Repository


def declared_environments(control_plane: Repository) -> str:
    return " ".join(sorted(entry["name"] for entry in control_plane.find("contents/.environments?ref=main") or []))


def recorded_next(promotion_file: str, environment: str, declared: str) -> str | None:
    """The link that cd.yaml recorded, unless an environment has been added or removed since."""
    link = re.search(rf"kalypso.io/promotion: .?[0-9a-f]+ to {environment}, next=([a-z0-9]*)", promotion_file)
    then = re.search(r'kalypso.io/environments: "(.*)"', promotion_file)
    return link[1] if link and (not then or then[1] == declared) else None
