"""Adds a summary to the scheduler's pull request and, with autoMerge, asks the gate to merge one that needs no person."""

import os
from collections.abc import Mapping
from pathlib import Path

from actions import Refused, Repository, exit_on_failure, require_environment, say
from gitops import TRACKING, History
from options import AFTER_THE_GATE, AT_ONCE, merge_context, options_variable, read_options
from summary import HOLDS, Changes, code, compare, comparison

SCHEDULER = "kalypso.scheduler@email.com"
START, END = "<!-- kalypso-bootstrap: summary -->", "<!-- kalypso-bootstrap: end -->"
EARLY = "Not fully rendered yet. Wait for the scheduler's next pull request, which has the stamp"


def with_summary(body: str, summary: str) -> str:
    """Keeps whatever else the description says."""
    before, _, rest = body.partition(START)
    return f"{before.rstrip()}\n\n{START}\n{summary}\n{END}{rest.rpartition(END)[2]}".lstrip()


def waits(reasons: list[str]) -> str:
    return f"Waits for a person, because {' and '.join(reasons)}"


class Describer:
    """One run of the job, for one commit of a pull request."""

    def __init__(self, settings: Mapping[str, str], gitops: Repository, history: History) -> None:
        self.settings, self.gitops, self.history = settings, gitops, history
        self.environment, self.head, self.pull = history.branch, settings["HEAD"], f"pulls/{settings['PULL_REQUEST']}"
        self.link = f"{settings['GITHUB_SERVER_URL']}/{gitops.name}/actions/runs/{settings['GITHUB_RUN_ID']}"

    def verdict(self, base: str, changes: Changes, promoted: str | None) -> str:
        """`promoted` is the commit of main, if the pull request brings another."""
        proof, reasons = self.history.proof_at(self.head), changes.reasons_to_wait()
        if proof == "unstamped":
            return EARLY
        if self.history.authors(base, self.head) != [SCHEDULER]:
            reasons.append("it has a commit that is not the scheduler's")
        if promoted is not None and proof in ("not promoted", "not requested"):
            reasons.append("nothing proves that it was rendered from its commit")
        if reasons:
            return waits(reasons)
        # A change of configuration supersedes nothing, and going back cannot wait for a soak or a time-out.
        return AT_ONCE if promoted is None or HOLDS in changes.found or self.history.has_tracked(base, promoted) else AFTER_THE_GATE

    def write(self, summary: str, verdict: str | None) -> None:
        text = "\n\n".join([f"### What this changes in {code(self.environment)}", *([f"**{verdict}.**"] if verdict else []), summary])
        self.gitops.api(self.pull, {"body": with_summary(self.gitops.api(self.pull)["body"] or "", text)}, "PATCH")

    def announce(self, summary: str, verdict: str) -> None:
        self.write(summary, verdict)
        may_merge = verdict in (AT_ONCE, AFTER_THE_GATE)
        self.gitops.set_status(self.head, merge_context(self.environment), "success" if may_merge else "pending", verdict, self.link)
        if not may_merge:
            return
        try:
            inputs = {"environment": self.environment, "pull_request": self.settings["PULL_REQUEST"]}
            self.gitops.dispatch("health-gate.yaml", self.settings["DEFAULT_BRANCH"], inputs)
        except Refused:
            self.announce(summary, waits(["health-gate.yaml is missing, disabled or older. Run kalypso-bootstrap upgrade"]))

    def run(self) -> Changes:
        pull = self.gitops.api(self.pull)
        if not pull["merged_at"] and (pull["state"] != "open" or pull["head"]["sha"] != self.head):
            say("notice", "The pull request has been replaced.")
            return Changes()
        self.history.fetch_commit(self.head)
        base = self.history.merge_base(self.settings["BASE"], self.head)
        paths = self.history.changed(base, self.head)
        changes = compare(self.history.check_out(base), self.history.check_out(self.head), paths, self.environment)
        was, now = (self.history.read(commit, TRACKING) or "" for commit in (base, self.head))
        summary = changes.markdown(is_short=True)
        if summary != changes.markdown(is_short=False):
            summary += f"\n\n[The whole list]({self.link})"
        if was != now:
            link = comparison(f"https://github.com/{self.settings['CONTROL_PLANE']}", was, now)
            summary += f"\n\nIt promotes the control plane's {code(now[:7])}{link}."

        options = read_options(self.settings["OPTIONS"])
        if pull["merged_at"]:
            self.write(summary, None)
        elif not options:
            self.write(summary, waits([f"the variable {options_variable(self.environment)} is damaged"]))
        elif options.auto_merge:
            self.announce(summary, self.verdict(base, changes, now if was != now else None))
        else:
            self.write(summary, EARLY if self.history.proof_at(self.head) == "unstamped" else None)
        return changes


def main() -> None:
    environment, name = require_environment(os.environ["ENVIRONMENT"]), os.environ["GITHUB_REPOSITORY"]
    history = History(f"{os.environ['GITHUB_SERVER_URL']}/{name}", environment, "--bare", "--single-branch")
    if (changes := Describer(os.environ, Repository(name), history).run()).found:
        Path(os.environ["GITHUB_STEP_SUMMARY"]).write_text(changes.markdown(is_short=False), encoding="utf-8")


if __name__ == "__main__":
    exit_on_failure(main)
