"""Merges the scheduler's pull request, if the job that wrote its summary has found that it needs no person.

Only the gate's runs merge. They go one at a time, and know whether the gate is still waiting.
"""

import contextlib
import time
from dataclasses import dataclass
from typing import Any

from actions import Failed, Refused, Repository, one_line, say
from gitops import TRACKING, History, is_generated, schedulers_pulls
from options import AFTER_THE_GATE, AT_ONCE, merge_context

# A repository may allow only some of them.
METHODS = ("merge", "squash", "rebase")


@dataclass(frozen=True)
class Merged:
    number: int
    commit: str


class Merger:
    def __init__(self, gitops: Repository, history: History, link: str) -> None:
        self.gitops, self.history, self.link = gitops, history, link
        self.context = merge_context(history.branch)
        self.refused: set[str] = set()

    def is_labelled(self, number: int) -> bool:
        """The scheduler labels a pull request after opening it."""
        for pause in (0, 2, 5, 10):
            time.sleep(pause)
            if any(label["name"] == "promoted" for label in self.gitops.api(f"pulls/{number}")["labels"]):
                return True
        return False

    def is_outdated(self, base: str, head: str) -> bool:
        """Whether the branch has since changed a generated file in another way, so that merging would not give what was summarized."""
        since = self.history.changed(self.history.merge_base(base, head), base)
        return any(map(is_generated, set(since) & set(self.history.changed(base, head))))

    def put(self, pull: Any, head: str) -> Merged | str:
        """Returns GitHub's reason if it refuses."""
        reasons = []
        for method in METHODS:
            try:
                reply = self.gitops.api(f"pulls/{pull['number']}/merge", {"sha": head, "merge_method": method}, "PUT")
                return Merged(pull["number"], reply["sha"])
            except Refused as error:
                reasons.append(str(error).removeprefix("gh: "))
        # An attempt whose reply was lost may have merged it.
        now = self.gitops.api(f"pulls/{pull['number']}")
        return Merged(pull["number"], now["merge_commit_sha"]) if now["merged_at"] else f"GitHub refused the merge: {reasons[0]}"

    def merge(self, is_gate_waiting: bool) -> Merged | None:
        """The caller must see to it that the gate judges the merge, because a job's token starts no workflow by pushing."""
        pull = next(iter(schedulers_pulls(self.gitops, self.history.branch)), None)
        if not pull or (is_gate_waiting and pull["head"]["sha"] in self.refused):
            return None
        head = pull["head"]["sha"]
        statuses = list(self.gitops.own_statuses(head, self.context))
        leave = next((one["description"] for one in statuses if one["state"] != "failure"), None)
        # Otherwise frequent commits would supersede each other, and none would reach the next environment.
        if is_gate_waiting and leave != AT_ONCE:
            return None
        try:
            self.history.fetch_commit(head)
        except Failed:
            return None  # The scheduler has just replaced it.
        base = self.history.fetch(self.history.branch)
        outcome: Merged | str
        # This comes first, because GitHub starts no job for a pull request with a conflict.
        if self.is_outdated(base, head):
            outcome = "Another merge came after this was rendered. Run cd.yaml again for a new pull request"
        elif leave not in (AT_ONCE, AFTER_THE_GATE):
            return None
        elif TRACKING in self.history.changed(base, head) and not self.is_labelled(pull["number"]):
            outcome = "It lacks the label promoted. Add the label, and merge it"
        else:
            outcome = self.put(pull, head)
        if isinstance(outcome, Merged):
            say("notice", f"Merged pull request {outcome.number}.")
            with contextlib.suppress(Failed):
                self.gitops.api(f"git/refs/heads/{pull['head']['ref']}", method="DELETE")
            return outcome
        self.refused.add(head)
        say("warning", f"Pull request {pull['number']} was not merged. {outcome}")
        if not statuses or statuses[0]["description"] != one_line(outcome):
            self.gitops.set_status(head, self.context, "failure", outcome, self.link)
        return None
