import itertools
import json
import os
import re
import subprocess
import sys
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any, Literal

TRACKING = ".github/tracking/Promoted_Commit_Id"
PREFIX = "KALYPSO_MEMBER_"
# Flux also reports other progress as a success.
HEALTHY = "reconciliation succeeded"
# A run never sees a variable change, so after this long it hands over to a new one.
RUN_SECONDS = 300

# The newest status of each context on one commit.
Statuses = dict[str, dict[str, Any]]


class Failed(Exception):
    pass


class DamagedRegistration(Exception):
    pass


@dataclass(frozen=True)
class Merge:
    """A GitOps commit with which the branch took another control-plane commit."""

    commit: str
    time: int
    promoted: str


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
    has_timed_out: bool = False
    lacks_cause: bool = False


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


def report_among(statuses: Statuses, member: str, environment: str) -> Report | None:
    status = statuses.get(f"kalypso/member/{member}/{environment}")
    if not status:
        return None
    reason = status["description"] or status["state"]
    if status["state"] not in ("failure", "error"):
        return Report("healthy" if (status["state"], reason) == ("success", HEALTHY) else "unfinished", reason)
    if reason != "health check failed":
        return Report("failed", reason)
    # A cause never turns green, so only the newest counts, and only for a failed health check.
    prefix = f"kalypso/cause/{member}/{environment}: "
    causes = [(one["id"], context.removeprefix(prefix)) for context, one in statuses.items() if context.startswith(prefix)]
    return Report("failed", reason, max(causes)[1] if causes else None, lacks_cause=not causes)


def judge(
    environment: str,
    members: list[Member],
    history: Iterable[tuple[str, Statuses]],
    minutes_since_merge: float,
    has_folder: Callable[[str, str], bool],
) -> Verdict:
    """`history` has the commits since the merge, newest first. It is read only as far as needed."""
    if not members:
        return Verdict("success", "Merged; health was not checked, because there are no members")

    # A member may skip commits, so its report on the newest one decides.
    heard: dict[str, tuple[Member, str, Report]] = {}
    for commit, statuses in history:
        for member in members:
            if member.name not in heard and (report := report_among(statuses, member.name, environment)):
                heard[member.name] = (member, commit, report)
        if len(heard) == len(members):
            break

    def some_of(names: list[str]) -> str:
        return min(names) + (f" and {len(names) - 1} more" if len(names) > 1 else "")

    states = {name: report.state for name, (_, _, report) in heard.items()}
    if failed := [name for name, state in states.items() if state == "failed"]:
        member, commit, report = heard[min(failed)]
        reason = f"{report.reason}: {report.cause}" if report.cause else report.reason
        if reason == "artifact failed" and member.cluster_type and not has_folder(commit, member.cluster_type):
            reason = f"the branch has no folder {member.cluster_type}. Add that cluster type to {environment}"
        return Verdict("failure", f"{some_of(failed)}: {reason}", lacks_cause=report.lacks_cause)

    count = f"{len(members)} member" + ("s" if len(members) > 1 else "")
    late = [member.name for member in members if states.get(member.name) != "healthy"]
    minutes = max(member.timeout_minutes for member in members)
    if not late:
        return Verdict("success", f"Healthy on {count}")
    if minutes_since_merge >= minutes:
        description = f"{some_of(late)}: no healthy report within {minutes:g} min of the merge"
        return Verdict("failure", description, has_timed_out=True)
    return Verdict("pending", f"Merged; waiting for health on {count}")


def one_line(text: str) -> str:
    """Fits a status, which takes 140 characters and none of four bytes."""
    text = " ".join("".join(c if c.isprintable() and ord(c) < 0x10000 else " " for c in text).split())
    return text if len(text) <= 140 else text[:137] + "..."


def say(level: str, text: str) -> None:
    print(f"::{level}::" + " ".join(text.split()).replace("%", "%25"))


def run(*command: str, body: str = "", token: str | None = None) -> str:
    """Tries again, unless GitHub has refused the request."""
    variables = {**os.environ, "GH_TOKEN": token or os.environ["GH_TOKEN"]}
    pauses = [2, 10]
    while True:
        done = subprocess.run(command, input=body, capture_output=True, text=True, env=variables, check=False)
        if done.returncode == 0:
            return done.stdout.strip()
        if not pauses or re.search(r"HTTP 4\d\d|not found", done.stderr):
            raise Failed(done.stderr)
        time.sleep(pauses.pop(0))


def git(*arguments: str) -> str:
    return run("git", "--git-dir", "gitops.git", *arguments)


def merge_before(revision: str) -> Merge | None:
    """The newest merge, up to this commit."""
    found = git("log", "--first-parent", "-1", "--format=%H %ct", "--ignore-missing", revision, "--", TRACKING)
    if not found:
        return None
    commit, seconds = found.split()
    exists = git("ls-tree", commit, TRACKING)
    return Merge(commit, int(seconds), git("show", f"{commit}:{TRACKING}") if exists else "")


class Gate:
    """One run of the workflow, for one environment."""

    def __init__(self, environment: str) -> None:
        self.environment = environment
        self.branch = f"refs/heads/{environment}"
        self.context = f"kalypso/gate/{environment}"
        self.override_context = f"kalypso/override/{environment}"
        self.repository = os.environ["GITHUB_REPOSITORY"]
        self.url = f"{os.environ['GITHUB_SERVER_URL']}/{self.repository}"
        self.variables: dict[str, str] = json.loads(os.environ["VARIABLES"]) or {}
        self.requests = 0

    def api(self, path: str, body: object = None, repository: str | None = None, token: str | None = None) -> Any:
        self.requests += 1
        post = ["--input", "-"] if body else []
        reply = run("gh", "api", f"repos/{repository or self.repository}/{path}", *post, body=json.dumps(body), token=token)
        return json.loads(reply or "null")

    def clone(self) -> None:
        # Git does not count against the token's 1,000 requests an hour. It expands the token itself.
        helper = 'credential.helper=!f() { echo username=x-access-token; echo "password=$GH_TOKEN"; }; f'
        options = ["--quiet", "--bare", "--filter=blob:none", "--single-branch", "--config", helper]
        run("git", "clone", *options, "--branch", self.environment, f"{self.url}.git", "gitops.git")

    def statuses(self, commit: str) -> Statuses:
        found: Statuses = {}
        # A report that arrives between two pages can shift another one out of sight.
        for _ in range(5):
            for page in itertools.count(1):
                reply = self.api(f"commits/{commit}/status?per_page=100&page={page}")
                found.update((status["context"], status) for status in reply["statuses"])
                if page * 100 >= reply["total_count"]:
                    break
            if len(found) >= reply["total_count"]:
                return found
        raise Failed(f"GitHub did not list every status of {commit}.")

    def record(self, merge: Merge, context: str, state: str, description: str) -> None:
        link = f"{self.url}/actions/runs/{os.environ['GITHUB_RUN_ID']}"
        status = {"context": context, "state": state, "description": one_line(description), "target_url": link}
        self.api(f"statuses/{merge.commit}", status)

    def start_another_run(self) -> None:
        body = {"ref": os.environ["DEFAULT_BRANCH"], "inputs": {"environment": self.environment}}
        self.api("actions/workflows/health-gate.yaml/dispatches", body)

    def notify(self, merge: Merge, state: str, description: str) -> None:
        token = os.environ.get("CONTROL_PLANE_TOKEN")
        if not token:
            raise Failed("The secret is not set.")

        def dispatch(**more: str) -> None:
            inputs = {"environment": self.environment, "commit_id": merge.commit, "promoted_commit_id": merge.promoted}
            body = {"ref": "main", "inputs": inputs | more}
            self.api("actions/workflows/check-promote.yaml/dispatches", body, os.environ["CONTROL_PLANE"], token)

        try:
            dispatch(health_state=state, health_description=description)
        except Failed as error:
            if "Unexpected inputs" not in str(error):
                raise
            # That workflow promotes whatever it is told about, so tell it only of a pass.
            say("warning", "The control plane's check-promote.yaml cannot show health. Run kalypso-bootstrap upgrade.")
            if state == "success":
                dispatch()

    def publish(self, merge: Merge, own: Statuses, state: str, description: str) -> None:
        """Notifies first: the control plane ignores a repeat, but a lost pass would stall the chain."""
        description = one_line(description)
        shown = own.get(self.context)
        if shown and (shown["state"], shown["description"]) == (state, description):
            return
        try:
            self.notify(merge, state, description)
        except Failed as error:
            self.record(merge, self.context, "error", f"Could not notify the control plane with CONTROL_PLANE_TOKEN: {description}")
            raise Failed(
                f"Could not notify {os.environ['CONTROL_PLANE']}. Check that the secret CONTROL_PLANE_TOKEN is set, "
                f"has not expired and may write its Actions, then re-run this job. {error}"
            ) from None
        self.record(merge, self.context, state, description)

    def require_promoted(self, merge: Merge) -> None:
        if not re.fullmatch("[0-9a-f]{40}", merge.promoted):
            raise Failed(f"{TRACKING} does not hold a full commit id.")
        if not any(
            pull["merged_at"] and pull["base"]["ref"] == self.environment and label["name"] == "promoted"
            for pull in self.api(f"commits/{merge.commit}/pulls")
            for label in pull["labels"]
        ):
            raise Failed(
                f"No merged pull request labelled promoted is behind {merge.commit}. To promote it, add the label and run again."
            )

    def supersede(self, merge: Merge | None, later: Merge) -> None:
        """A gate that has failed keeps its cause."""
        if merge and (own := self.statuses(merge.commit)).get(self.context, {}).get("state") == "pending":
            self.publish(merge, own, "error", f"Superseded by {later.promoted[:7]} before it was healthy")

    def look(self, merge: Merge, own: Statuses) -> Verdict:
        if self.override_context in own:
            return Verdict("success", own[self.override_context]["description"])
        try:
            members = read_members(self.variables, self.environment)
        except DamagedRegistration as variable:
            return Verdict("failure", f"The variable {variable} is not a member's registration")

        def has_folder(commit: str, folder: str) -> bool:
            return folder in git("ls-tree", "--name-only", commit).splitlines()

        later = git("rev-list", "--first-parent", f"{merge.commit}..{self.branch}").split()
        history = itertools.chain(((commit, self.statuses(commit)) for commit in later), [(merge.commit, own)])
        return judge(self.environment, members, history, (time.time() - merge.time) / 60, has_folder)

    def wait_for_health(self, merge: Merge, own: Statuses) -> None:
        self.require_promoted(merge)
        if self.context not in own:
            self.supersede(merge_before(f"{merge.commit}^"), merge)
        started, counted, awaits_cause = time.time(), self.requests - 1, False
        for looks in itertools.count():
            verdict = self.look(merge, own)
            # The cause is a second report, which may be a moment behind, so look once more.
            awaits_cause = verdict.lacks_cause and not awaits_cause
            # The member that is late may have been removed since this run began.
            if (verdict.has_timed_out and looks > 0) or (verdict.state == "pending" and time.time() - started > RUN_SECONDS):
                say("notice", "A new run takes over, to read the members again.")
                return self.start_another_run()
            if not awaits_cause:
                self.publish(merge, own, verdict.state, verdict.description)
                if verdict.state == "failure":
                    raise Failed(f"{verdict.description}. A healthy report resumes the promotion, and so does a run with override.")
                if verdict.state == "success":
                    return say("notice", verdict.description)
            # Slows to one request in 20 seconds, since all environments share the token's limit.
            time.sleep(2 if awaits_cause else min(RUN_SECONDS, min(20, 0.5 * 1.5**looks) * (self.requests - counted)))
            counted = self.requests
            git("fetch", "--quiet", "origin", f"+{self.branch}:{self.branch}")
            newest = merge_before(self.branch)
            if newest != merge:
                say("notice", f"{self.environment} has merged another commit, so {merge.promoted} goes no further.")
                return self.supersede(merge, newest or merge)
            own = self.statuses(merge.commit)

    def override(self, merge: Merge, reason: str) -> None:
        if not reason.strip():
            raise Failed("override must give a reason.")
        if not merge.promoted.startswith(os.environ.get("EXPECTED", "")):
            raise Failed(f"{self.environment} now has {merge.promoted[:40]}, which is not promoted_commit_id. Nothing was overridden.")
        self.require_promoted(merge)
        self.record(merge, self.override_context, "success", f"Overridden by {os.environ['ACTOR']}: {reason}")
        self.start_another_run()


def main() -> None:
    report = os.environ.get("REPORT")
    environment = report.split("/")[-1] if report else os.environ["ENVIRONMENT"]
    if not re.fullmatch("[a-z0-9]{1,63}", environment) or environment == "main":
        raise Failed("environment must be lowercase letters and digits, and not main.")
    gate = Gate(environment)
    # A large fleet reports all the time. Meanwhile GitHub keeps only one more run for this commit.
    fleet = sum(name.startswith(PREFIX) for name in gate.variables)
    if report and fleet > 20:
        time.sleep(fleet / 2)
    gate.clone()
    merge = merge_before(gate.branch)
    if not merge:
        return say("notice", f"Nothing has been promoted to {environment} yet.")
    own = gate.statuses(merge.commit)
    if own.get(gate.context, {}).get("state") == "success":
        print(f"{merge.commit} has already passed the gate.")
    elif report:
        # A merge that never came to the gate was not labelled, or went on without it.
        if gate.context in own:
            gate.start_another_run()
    elif reason := os.environ.get("OVERRIDE"):
        gate.override(merge, reason)
    else:
        gate.wait_for_health(merge, own)


if __name__ == "__main__":
    try:
        main()
    except Failed as error:
        say("error", str(error))
        sys.exit(1)
