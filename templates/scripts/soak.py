"""Decides whether a healthy merge has been so for long enough. Nothing here reads or writes anything.

The gate's own status says when the soak began, so that any run can go on with it.
"""

import itertools
import re
from collections.abc import Iterable
from datetime import datetime, timezone

from actions import Status
from judge import Verdict, is_healthy

# The gate repeats its status this often. The members' reports before that have been read, and `kalypso-bootstrap status` sees a live run.
RENEW_SECONDS = 300
# A report can arrive between reading the reports and repeating the status.
OVERLAP_SECONDS = 60
# After a cancelled run, there may be more reports than a job's token can read.
ABANDONED_SECONDS = 3600


def seconds_of(timestamp: str) -> float:
    return datetime.strptime(timestamp, "%Y-%m-%dT%H:%M:%S%z").timestamp()


def soaking_since(description: str) -> float | None:
    found = re.fullmatch(r"Soaking for \S+ min, since (\S+)", description)
    return seconds_of(found[1]) if found else None


def unbroken_since(shown: Status | None, contexts: set[str], reports: Iterable[Iterable[Status]], now: float) -> float:
    """`reports` has every status of each commit that counts, newest first. It is read only as far as needed."""
    if not shown or (since := soaking_since(shown["description"])) is None or now - seconds_of(shown["created_at"]) > ABANDONED_SECONDS:
        return now
    unread = max(since, seconds_of(shown["created_at"]) - OVERLAP_SECONDS)
    recent = (one for listed in reports for one in itertools.takewhile(lambda one: seconds_of(one["created_at"]) >= unread, listed))
    return now if any(one["context"] in contexts and not is_healthy(one) for one in recent) else since


def judge_soak(healthy: Verdict, minutes: float, since: float, now: float) -> Verdict:
    if now >= (end := since + minutes * 60):
        return Verdict("success", f"{healthy.description}; soaked for {minutes:g} min")
    return Verdict("pending", f"Soaking for {minutes:g} min, since {datetime.fromtimestamp(since, timezone.utc):%Y-%m-%dT%H:%M:%SZ}", soak_end=end)
