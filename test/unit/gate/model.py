"""Random histories of a chain. The workflows' real scripts run on it, interleaved at every request.

People, Flux, the scheduler and the workflows' triggers are modelled.
Usage: model.py <first seed> <count> [<Python to run first> <words of the violation to stop at>]
"""

import contextlib
import io
import json
import random
import re
import sys
from collections import Counter, defaultdict
from dataclasses import dataclass, field

import actions
import auto_merge
import describe_pull
import health_gate
import promote
import report_outcome
import summary
from gitops import TRACKING
from model_github import NAME, Api, Branch, History, Jobs, Store

REQUESTED, RENDERED = (f"kalypso-promotion/{name}/reconciler.yaml" for name in ("requested", "rendered"))
MEMBER = "a-person"
RUN = {"GITHUB_SERVER_URL": "https://github.com", "GITOPS": "acme/gitops", "DEFAULT_BRANCH": "main", "GITHUB_ACTOR": actions.WORKFLOWS}
SOAK_MINUTES = 6
# The gate's requests take a second or more each, so it may start the clock that much too early.
SLACK_SECONDS = 30


def compare(before, after, *_):
    """Stands in for reading YAML."""
    changes = summary.Changes()
    if "stops" in after["manifests"] and before.get("manifests") != after["manifests"]:
        changes.add(summary.STOPS, "shop", "stops")
    if before.get("hold") != after["hold"]:
        changes.add(summary.HOLDS, "shop", "goes back")
    return changes


class Violation(Exception):
    pass


@dataclass
class Environment:
    """What Flux and the scheduler hold for one environment."""

    name: str
    pin: str
    applied: str
    manifests: str
    # The number of commits on main when it was added.
    since: int
    request: str | None = None
    stamp: str | None = None
    proposed: dict | None = None
    is_awake: bool = True
    is_behind: bool = False
    auto_merge: bool = False
    soak_minutes: int = 0
    hold: str | None = None
    # By name: "running", "offline" or "suspended".
    members: dict = field(default_factory=dict)


class World:
    def __init__(self, seed, seen):
        self.random, self.seen, self.jobs = random.Random(seed), seen, Jobs()
        health_gate.time = promote.time = auto_merge.time = self.jobs
        describe_pull.compare = compare
        promote.random = self.random
        self.plane = Store(self.jobs, self.dispatched, self.shown)
        self.gitops = Store(self.jobs, self.dispatched, self.reported, self.merged_by_gate)
        # How likely an environment is to have each option.
        self.automation = self.random.choice([0, 0.5, 1])
        self.groups, self.variables, self.runs, self.late_labels = {}, {}, 0, []
        self.joined, self.passed, self.failed_at = {}, defaultdict(set), defaultdict(list)
        # By environment and commit: when it was first pinned, and which members have run its manifests healthy since.
        self.pinned_at, self.ran, self.merged = {}, defaultdict(set), set()
        self.main = [self.plane.commit("main", {"manifests": "good 0"})]
        self.chain = []
        base = f"kind: BaseRepo\nmetadata: {{name: main}}\nspec: {{path: ., commit: '{self.main[0]}'}}\n"
        for name in ("dev", "prod"):
            self.declare(len(self.chain), name, {"base-repo.yaml": base})
            self.add_member(self.chain[-1])

    def pin_of(self, name):
        return re.search("[0-9a-f]{40}", self.plane.files(name)["base-repo.yaml"])[0]

    def manifests_of(self, commit):
        return self.plane.files(commit)["manifests"]

    def declare(self, place, name, files):
        self.plane.commit(name, files)
        self.gitops.commit(name, {})
        pin = self.pin_of(name)
        self.chain.insert(place, Environment(name, pin, pin, self.manifests_of(pin), len(self.main)))
        self.pinned_at[name, pin] = self.jobs.now
        environment = self.chain[place]
        environment.auto_merge = self.random.random() < self.automation
        environment.soak_minutes = SOAK_MINUTES * (self.random.random() < self.automation / 2)
        self.variables[f"KALYPSO_GATE_{name.upper()}"] = json.dumps({"autoMerge": environment.auto_merge, "soakMinutes": environment.soak_minutes})
        self.sync_branch(environment)

    def named(self, name):
        return next(one for one in self.chain if one.name == name)

    def next_of(self, name):
        names = [one.name for one in self.chain] + [""]
        return names[names.index(name) + 1]

    # The promises.

    def shown(self, commit, status):
        name = status["context"].removeprefix("kalypso/")
        if status["creator"]["login"] != actions.WORKFLOWS:
            return
        self.seen[re.sub(r"^[a-z]+\d+.*?: | by .*|\d+", "", status["description"])] += 1
        if status["state"] != "success" or commit == self.main[0]:
            return
        environment = self.named(name)
        missing = [one for one in environment.members if self.joined[one] < self.pinned_at[name, commit] and one not in self.ran[name, commit]]
        if missing or (name, commit) not in self.merged or self.manifests_of(commit).startswith("bad") and self.ran[name, commit]:
            raise Violation(f"a commit passed {name} without having run there")
        self.passed[name].add(commit)

    def judged(self, commit, status):
        """A soak's end. A member that joined during it counts from then on."""
        name = status["context"].split("/")[-1]
        if status["state"] != "success" or status["creator"]["login"] != actions.WORKFLOWS or not (minutes := self.named(name).soak_minutes):
            return
        start, merged_at = self.jobs.now - minutes * 60 + SLACK_SECONDS, self.gitops.commits[commit][2]
        earlier = [one for one in self.named(name).members if self.joined[one] < merged_at]
        if merged_at > start or any(start < time < self.jobs.now - SLACK_SECONDS for one in earlier for time in self.failed_at[one]):
            raise Violation(f"a commit passed {name} without an unbroken soak")

    def merged_by_gate(self, pull, head):
        environment = self.named(pull["base"]["ref"])
        if pull["state"] != "open" or pull["head"]["sha"] != head:
            raise actions.Refused("Pull Request is not mergeable", 405)
        before, after = self.gitops.files(environment.name), self.gitops.files(head)
        changes, is_promotion = compare(before, after), before.get(TRACKING) != after[TRACKING]
        if not environment.auto_merge or changes.reasons_to_wait() or self.gitops.authors[head] != describe_pull.SCHEDULER:
            raise Violation("the gate merged what needs a person")
        if is_promotion and (after["manifests"] != self.manifests_of(after[TRACKING]) or not pull["labels"]):
            raise Violation("the gate merged a promotion without its stamp or label")
        history, branch = History(self.gitops, environment.name), self.gitops.branches[environment.name]
        shown = [one for merge in history.merges(branch)[:1] for one in self.gitops.statuses.get(merge.id, []) if one["description"] != "Forged"]
        if any(one["description"].startswith(("Soaking", "Merged; waiting")) for one in [one for one in shown if "/gate/" in one["context"]][-1:]):
            if is_promotion and not changes.found and not history.has_tracked(branch, after[TRACKING]):
                raise Violation("the gate merged a promotion while it was waiting")
            self.seen["merged while the gate waited"] += 1
        self.seen["merged by the gate"] += 1
        return self.take(environment, pull)

    def pinning(self, name, commit):
        earlier = self.chain[: [one.name for one in self.chain].index(name)]
        if any(one.since <= self.main.index(commit) and commit not in self.passed[one.name] for one in earlier):
            raise Violation(f"a commit reached {name} without passing the environments before it")
        self.pinned_at.setdefault((name, commit), self.jobs.now)

    # The workflows' triggers.

    def settings(self, **more):
        self.runs += 1
        return defaultdict(str, RUN, GITHUB_RUN_ID=str(self.runs), **more)

    def dispatched(self, workflow, inputs):
        name, commit = inputs["environment"], inputs.get("promoted_commit_id")
        if workflow == "health-gate.yaml":
            return self.start_gate(name, name, PULL_REQUEST=inputs.get("pull_request", ""))
        settings = self.settings(ENVIRONMENT=name, COMMIT=commit)

        def cd():
            settings.update(NEXT=self.next_of(name), ROLLBACK=inputs.get("rollback", "false"))
            promote.Promoter(settings, Api(self.plane), Branch(self.plane, name, lambda: self.pinning(name, commit))).promote()

        def check_promote():
            settings.update(GITOPS_COMMIT=inputs["commit_id"], HEALTH=inputs["health_state"], DESCRIPTION=inputs["health_description"])
            outputs = report_outcome.outputs(settings, Api(self.plane))
            if to := self.next_of(name) if "read_link" in outputs else outputs.get("next"):
                self.dispatched("cd.yaml", {"environment": to, "promoted_commit_id": commit})

        self.jobs.start(cd if workflow == "cd.yaml" else check_promote)

    def start_gate(self, group, name, **more):
        """In a concurrency group one job runs, and the one that arrived last waits."""
        settings, variables = self.settings(**more), dict(self.variables)

        def start():
            self.groups[group] = None
            self.jobs.start(lambda: health_gate.Gate(settings, variables, Api(self.gitops), Api(self.plane), History(self.gitops, name)).run(), leave)

        def leave():
            if waiting := self.groups.pop(group):
                waiting()

        if group in self.groups:
            self.groups[group] = start
        else:
            start()

    def reported(self, commit, status):
        context = status["context"]
        if context.startswith("kalypso/gate/"):
            self.judged(commit, status)
        if context.startswith("kalypso/member/") and status["state"] == "failure":
            self.failed_at[context.split("/")[2]].append(self.jobs.now)
        if context.startswith("kalypso/member/") and status["state"] == "success":
            branches = [name for name, head in self.gitops.branches.items() if commit in self.gitops.ancestry(head)]
            if context in branches:
                self.start_gate(commit, context.split("/")[-1], REPORT=context)

    def describe(self, pull):
        name, head = pull["base"]["ref"], pull["head"]["sha"]
        event = {"PULL_REQUEST": str(pull["number"]), "HEAD": head, "BASE": self.gitops.branches[name]}
        settings = self.settings(**event, OPTIONS=self.variables[f"KALYPSO_GATE_{name.upper()}"])
        self.jobs.start(describe_pull.Describer(settings, Api(self.gitops), History(self.gitops, name)).run)

    # Flux and the scheduler.

    def sync_branch(self, environment):
        request = re.search(r'"(# .*)\\n"', self.plane.files(environment.name).get("promotion.yaml", ""))
        environment.is_awake |= bool(request) and not environment.request
        environment.pin, environment.request = self.pin_of(environment.name), request and request[1]

    def sync_main(self, environment):
        if not environment.is_behind:
            environment.applied = environment.pin

    def render(self, environment):
        environment.is_awake |= environment.manifests != self.manifests_of(environment.applied)
        environment.manifests = self.manifests_of(environment.applied)

    def apply_stamp(self, environment):
        if environment.request != environment.stamp and environment.request.startswith(f"# {environment.applied} to {environment.name},"):
            self.render(environment)
            environment.stamp, environment.is_awake = environment.request, True

    def propose(self, environment):
        files = {TRACKING: environment.pin, "manifests": environment.manifests, REQUESTED: environment.request, RENDERED: environment.stamp}
        files["hold"] = environment.hold
        if environment.is_awake and files != environment.proposed:
            for pull in self.open_pulls(environment):
                pull["state"] = "closed"
            number = len(self.gitops.pulls) + 1
            head = self.gitops.commit(f"deployment/{number}", files, self.gitops.branches[environment.name])
            self.gitops.authors[head] = describe_pull.SCHEDULER
            labels = [{"name": "promoted"}] * (self.gitops.files(environment.name).get(TRACKING) != environment.pin)
            refs = {"base": {"ref": environment.name}, "head": {"ref": f"deployment/{number}", "sha": head, "repo": {"full_name": NAME}}}
            self.gitops.pulls.append(pull := {"number": number, "state": "open", "merged_at": None, "labels": [], "body": None, **refs})
            self.late_labels.append((self.jobs.now + self.random.choice([0, 5, 25] if environment.auto_merge else [0]), pull, labels))
            self.describe(pull)
            environment.proposed = files
        environment.is_awake = False

    def sync_member(self, environment, member):
        name, state = environment.name, environment.members[member]
        manifests = self.gitops.files(name).get("manifests")
        if state == "offline" or not manifests:
            return
        is_healthy = state == "running" and manifests.startswith("good")
        for place, commit in self.pinned_at if is_healthy else ():
            if place == name and self.manifests_of(commit) == manifests:
                self.ran[name, commit].add(member)
        report = ("success", "reconciliation succeeded") if is_healthy else ("failure", "health check failed")
        head, context = self.gitops.branches[name], f"kalypso/member/{member}/{name}"
        last = [one["state"] for one in self.gitops.statuses.get(head, []) if one["context"] == context][-1:]
        # A small fleet does not repeat itself, so nothing may depend on that.
        if last != [report[0]]:
            self.gitops.add_status(head, MEMBER, context=context, state=report[0], description=report[1])

    # People.

    def open_pulls(self, environment):
        return [pull for pull in self.gitops.pulls if pull["state"] == "open" and pull["base"]["ref"] == environment.name]

    def take(self, environment, pull):
        files = self.gitops.files(pull["head"]["ref"])
        pull.update(state="closed", merged_at=self.gitops.commit(environment.name, files))
        if files["manifests"] == self.manifests_of(files[TRACKING]):
            self.merged.add((environment.name, files[TRACKING]))
        else:
            self.seen["merged a new id with other manifests"] += 1
        return pull["merged_at"]

    def merge(self, environment):
        """With autoMerge, people merge only what says that it waits for them."""
        for pull in self.open_pulls(environment):
            is_asked = "Waits for a person" in (pull["body"] or "") and all(pull is not one for _, one, _ in self.late_labels)
            if is_asked or not environment.auto_merge:
                self.seen["a person was asked"] += is_asked
                self.take(environment, pull)
                self.start_gate(environment.name, environment.name)

    def amend(self, environment):
        for pull in self.open_pulls(environment):
            pull["head"] = pull["head"] | {"sha": self.gitops.commit(pull["head"]["ref"], self.gitops.files(pull["head"]["ref"]))}
            self.gitops.authors[pull["head"]["sha"]] = MEMBER
            self.describe(pull)

    def push(self, manifests):
        self.main.append(commit := self.plane.commit("main", {"manifests": manifests}))
        self.jobs.start(lambda: self.dispatched("cd.yaml", {"environment": self.chain[0].name, "promoted_commit_id": commit}))

    def add_member(self, environment):
        member = f"member{len(self.joined)}"
        environment.members[member], self.joined[member] = "running", self.jobs.now - 0.5
        self.variables[f"KALYPSO_MEMBER_{member.upper()}"] = json.dumps({"environments": [environment.name], "healthTimeoutMinutes": 4})

    def add_environment(self, earlier):
        passed = self.gitops.branches.get(f"kalypso/passed/{earlier.name}")
        pin = self.gitops.files(passed)[TRACKING] if passed else self.main[0]
        files = self.plane.files(earlier.name)
        files = files | {"base-repo.yaml": files["base-repo.yaml"].replace(self.pin_of(earlier.name), pin)}
        self.declare(self.chain.index(earlier) + 1, f"added{len(self.chain)}", files)

    def roll_back(self, environment):
        if earlier := [one for one in self.main[1:] if all(one in self.passed[e.name] for e in self.chain[: self.chain.index(environment) + 1])]:
            self.dispatched("cd.yaml", {"environment": environment.name, "promoted_commit_id": self.random.choice(earlier), "rollback": "true"})
            self.is_stale = True

    def forge(self, environment):
        """What a member's token can write."""
        forged = {"state": "success", "description": "Forged"}
        for merge in History(self.gitops, environment.name).merges(self.gitops.branches[environment.name])[:1]:
            self.gitops.add_status(merge.id, MEMBER, context=f"kalypso/{self.random.choice(['gate', 'override'])}/{environment.name}", **forged)
            link = f"https://github.com/acme/gitops/commit/{merge.id}"
            self.plane.add_status(self.pin_of(environment.name), MEMBER, context=f"kalypso/{environment.name}", target_url=link, **forged)

    def disturb(self):
        pick, environment = self.random.choice, self.random.choice(self.chain)
        pushes = ["good", "good", "bad", "revert", "two", "stop"]
        kind = pick([*pushes, "behind", "member", "member", "configure", "join", "add", "roll back", "hold", "amend"])
        self.seen[kind] += 1
        if kind in ("good", "bad", "two", "revert"):
            for quality in ("bad", "good") if kind == "two" else (kind,):
                self.push(self.manifests_of(pick(self.main)) if kind == "revert" else f"{quality} {len(self.main)}")
        elif kind == "behind":
            environment.is_behind = not environment.is_behind
        elif kind == "member" and environment.members:
            environment.members[pick(list(environment.members))] = pick(["running", "offline", "suspended"])
        elif kind == "configure":
            environment.is_awake = True
        elif kind == "hold":
            environment.hold, environment.is_awake = f"at {self.jobs.now}", True
        elif kind == "stop":
            self.push(f"good {len(self.main)}, which stops a workload")
        elif kind == "amend":
            self.amend(environment)
        elif kind == "join":
            self.add_member(environment)
        elif kind == "add" and len(self.chain) < 4:
            self.add_environment(environment)
            self.is_stale = True
        elif kind == "roll back":
            self.roll_back(environment)

    def step(self, merging):
        self.jobs.now += 1
        due = [job for job in self.jobs.live if job.wakes_at <= self.jobs.now]
        if due and self.random.random() < 0.8:
            self.jobs.advance(self.random.choice(due))
        environment = self.random.choice(self.chain)
        self.random.choice([self.sync_branch, self.sync_main, self.render, self.apply_stamp, self.propose])(environment)
        if environment.members and self.random.random() < 0.15:
            self.sync_member(environment, self.random.choice(list(environment.members)))
        for due_at, pull, labels in self.late_labels:
            pull["labels"] = labels if due_at <= self.jobs.now else []
        self.late_labels = [one for one in self.late_labels if one[0] > self.jobs.now]
        if self.random.random() < merging:
            self.merge(environment)

    def steps(self, count, merging):
        for _ in range(count):
            self.step(merging)
            if self.random.random() < 0.005:
                self.forge(self.random.choice(self.chain))

    def has_arrived(self):
        newest = self.main[-1]
        return not self.jobs.live and all(newest in self.passed[one.name] and self.pin_of(one.name) == newest for one in self.chain)

    def play(self):
        self.is_stale, merging = False, self.random.choice([1, 0.1, 0.01])
        for _ in range(14):
            self.disturb()
            self.steps(self.random.choice([1, 10, 100, 500]), merging)
        # A rollback holds, and a new environment starts on an earlier commit, until the next push.
        if self.is_stale or len(self.main) == 1 or self.manifests_of(self.main[-1]).startswith("bad"):
            self.steps(200, merging)
            self.push("good, and soon replaced")
            self.push("good at last")
        self.steps(self.random.choice([0, 1500]), merging)
        for environment in self.chain:
            environment.is_behind, environment.members = False, dict.fromkeys(environment.members, "running")
        for _ in range(20_000):
            self.step(merging)
            if self.has_arrived():
                return self.idle()
        raise Violation("the newest good commit did not arrive")

    def idle(self):
        for environment in self.chain:
            for member in environment.members:
                report = {"context": f"kalypso/member/{member}/{environment.name}", "state": "success", "description": "reconciliation succeeded"}
                self.gitops.add_status(self.gitops.branches[environment.name], MEMBER, **report)
        if self.jobs.live:
            raise Violation("a repeated report started a job")


def main(first, count, sabotage="", awaited=None):
    exec(sabotage, dict(sys.modules))
    seen, violations = Counter(), {}
    for seed in range(int(first), int(first) + int(count)):
        try:
            with contextlib.redirect_stdout(io.StringIO()):
                World(seed, seen).play()
        except Violation as violation:
            violations[seed] = str(violation)
            if awaited and awaited in str(violation):
                break
    print(json.dumps({"violations": violations, "seen": seen}))


main(*sys.argv[1:])
