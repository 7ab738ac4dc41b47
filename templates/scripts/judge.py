"""The health gate's decisions. Nothing here reads or writes anything."""

import json
import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Literal

from actions import Status

PREFIX = "KALYPSO_MEMBER_"
# Flux also reports other progress as a success.
HEALTHY = "reconciliation succeeded"
STAMP_MINUTES = 5

# The newest status of each context on one commit.
Statuses = dict[str, Status]


class DamagedRegistration(Exception):
    pass


@dataclass(frozen=True)
class Member:
    name: str
    cluster_type: str | None
    timeout_minutes: float


@dataclass(frozen=True)
class Report:
    state: Literal["healthy", "failed", "unfinished"]
    reason: str
    # The object that failed a health check.
    cause: str | None = None
    lacks_cause: bool = False


@dataclass(frozen=True)
class Verdict:
    state: Literal["success", "pending", "failure"]
    description: str
    # The member whose healthy report could change this.
    awaited: str | None = None
    has_timed_out: bool = False
    lacks_cause: bool = False
    needs_person: bool = False
    soak_end: float | None = None


def read_members(variables: dict[str, str], environment: str) -> list[Member]:
    members = []
    for variable, text in sorted(variables.items()):
        if not variable.startswith(PREFIX):
            continue
        try:
            value = json.loads(text)
            environments, minutes = value["environments"], value["healthTimeoutMinutes"]
        except (ValueError, TypeError, KeyError):
            raise DamagedRegistration(variable) from None
        has_names = isinstance(environments, list) and all(isinstance(name, str) for name in environments)
        if not has_names or type(minutes) not in (int, float) or not 0 <= minutes < float("inf"):
            raise DamagedRegistration(variable)
        if environment in environments:
            name = variable.removeprefix(PREFIX).lower().replace("_", "-")
            members.append(Member(name, value.get("clusterType"), minutes))
    return members


def is_healthy(status: Status) -> bool:
    return (status["state"], status["description"]) == ("success", HEALTHY)


def report_among(statuses: Statuses, member: str, environment: str) -> Report | None:
    status = statuses.get(f"kalypso/member/{member}/{environment}")
    if not status:
        return None
    reason = status["description"] or status["state"]
    if status["state"] not in ("failure", "error"):
        return Report("healthy" if is_healthy(status) else "unfinished", reason)
    if reason != "health check failed":
        return Report("failed", reason)
    # A cause never turns green, so only the newest counts, and only for a failed health check.
    prefix = f"kalypso/cause/{member}/{environment}: "
    causes = [(one["id"], context.removeprefix(prefix)) for context, one in statuses.items() if context.startswith(prefix)]
    return Report("failed", reason, max(causes)[1] if causes else None, lacks_cause=not causes)


def version_in(reconciler: str, namespace: str) -> str | None:
    """Such as "shop at 1a2b3c4", from two files of a target's folder."""
    workload = re.search(r'^ +workload: "?([^"\s]+)', namespace, re.M)
    commit = re.search(r'^ +(?:commit|targetRevision): "?([0-9a-f]{7})[0-9a-f]{33}\b', reconciler, re.M)
    version = commit or re.search(r'^ +(?:branch|targetRevision): "?([^"\s]+)', reconciler, re.M)
    return f"{workload[1]} at {version[1]}" if workload and version else None


def judge_health(
    environment: str,
    members: list[Member],
    history: Iterable[tuple[str, Statuses]],
    minutes: float,
    explain: Callable[[str, Member, Report], str],
    is_proven: bool,
) -> Verdict:
    """`history` has the commits that count, newest first, and `minutes` have passed since the oldest. It is read only as far as needed."""
    if not members:
        reason = "because there are no members" if is_proven else "and rendering was not proven"
        return Verdict("success", f"Merged; health was not checked, {reason}")

    # A member may skip commits, so its report on the newest one decides.
    heard: dict[str, tuple[str, Member, Report]] = {}
    for commit, statuses in history:
        for member in members:
            if member.name not in heard and (report := report_among(statuses, member.name, environment)):
                heard[member.name] = (commit, member, report)
        if len(heard) == len(members):
            break

    def some_of(names: list[str]) -> str:
        return min(names) + (f" and {len(names) - 1} more" if len(names) > 1 else "")

    states = {name: report.state for name, (_, _, report) in heard.items()}
    if failed := [name for name, state in states.items() if state == "failed"]:
        first = heard[min(failed)]
        return Verdict("failure", f"{some_of(failed)}: {explain(*first)}", min(failed), lacks_cause=first[2].lacks_cause)

    count = f"{len(members)} member" + ("s" if len(members) > 1 else "")
    late = [member.name for member in members if states.get(member.name) != "healthy"]
    allowed = max(member.timeout_minutes for member in members)
    if not late:
        return Verdict("success", f"Healthy on {count}" if is_proven else f"Ready on {count}; rendering was not proven")
    if minutes >= allowed:
        return Verdict("failure", f"{some_of(late)}: no healthy report within {allowed:g} min of the merge", min(late), has_timed_out=True)
    return Verdict("pending", f"Merged; waiting for health on {count}", min(late))


def judge_unstamped(minutes: float, stamped_pull: int | None) -> Verdict:
    """For a merge that came before its stamp."""
    if stamped_pull:
        return Verdict("pending", f"Merged before it was fully rendered; merge GitOps pull request {stamped_pull}", needs_person=True)
    if minutes >= STAMP_MINUTES:
        return Verdict("failure", "No proof that it was rendered: Flux is behind, or cannot read a registration. Run kalypso-bootstrap status")
    return Verdict("pending", "Merged before it was fully rendered; waiting for the scheduler's next pull request")
