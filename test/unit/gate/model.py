"""Random histories of a chain. The three workflows' real scripts run on it, interleaved at every request.

People, Flux, the scheduler and the workflows' triggers are modelled. Usage: model.py <first seed> <count> [<Python to run first>]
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
import health_gate
import promote
import report_outcome
from gitops import TRACKING
from model_github import Api, Branch, History, Jobs, Store

REQUESTED, RENDERED = (f"kalypso-promotion/{name}/reconciler.yaml" for name in ("requested", "rendered"))
MEMBER = "a-person"
RUN = {"GITHUB_SERVER_URL": "https://github.com", "GITOPS": "acme/gitops", "DEFAULT_BRANCH": "main", "GITHUB_ACTOR": actions.WORKFLOWS}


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
    # By name: "running", "offline" or "suspended".
    members: dict = field(default_factory=dict)


class World:
    def __init__(self, seed, seen):
        self.random, self.seen, self.jobs = random.Random(seed), seen, Jobs()
        health_gate.time = promote.time = self.jobs
        promote.random = self.random
        self.plane = Store(self.jobs, self.dispatched, self.shown)
        self.gitops = Store(self.jobs, self.dispatched, self.reported)
        self.groups, self.variables, self.runs = {}, {}, 0
        self.joined, self.passed = {}, defaultdict(set)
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
        self.sync_branch(self.chain[place])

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
        environment = next(one for one in self.chain if one.name == name)
        missing = [one for one in environment.members if self.joined[one] < self.pinned_at[name, commit] and one not in self.ran[name, commit]]
        if missing or (name, commit) not in self.merged or self.manifests_of(commit).startswith("bad") and self.ran[name, commit]:
            raise Violation(f"a commit passed {name} without having run there")
        self.passed[name].add(commit)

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
            return self.start_gate(name, name)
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
        if context.startswith("kalypso/member/") and status["state"] == "success":
            branches = [name for name, head in self.gitops.branches.items() if commit in self.gitops.ancestry(head)]
            if context in branches:
                self.start_gate(commit, context.split("/")[-1], REPORT=context)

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
        if environment.is_awake and files != environment.proposed:
            for pull in self.open_pulls(environment):
                pull["state"] = "closed"
            number = len(self.gitops.pulls) + 1
            self.gitops.commit(f"deployment/{number}", files, self.gitops.branches[environment.name])
            labels = [{"name": "promoted"}] * (self.gitops.files(environment.name).get(TRACKING) != environment.pin)
            refs = {"base": {"ref": environment.name}, "head": {"ref": f"deployment/{number}"}}
            self.gitops.pulls.append({"number": number, "state": "open", "merged_at": None, "labels": labels, **refs})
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

    def merge(self, environment):
        for pull in self.open_pulls(environment):
            files = self.gitops.files(pull["head"]["ref"])
            pull.update(state="closed", merged_at=self.gitops.commit(environment.name, files))
            if files["manifests"] == self.manifests_of(files[TRACKING]):
                self.merged.add((environment.name, files[TRACKING]))
            else:
                self.seen["merged a new id with other manifests"] += 1
            self.start_gate(environment.name, environment.name)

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
        kind = pick(["good", "good", "bad", "revert", "two", "behind", "member", "member", "configure", "join", "add", "roll back"])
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


def main(first, count, sabotage=""):
    exec(sabotage, dict(sys.modules))
    seen, violations = Counter(), {}
    for seed in range(int(first), int(first) + int(count)):
        try:
            with contextlib.redirect_stdout(io.StringIO()):
                World(seed, seen).play()
        except Violation as violation:
            violations[seed] = str(violation)
    print(json.dumps({"violations": violations, "seen": seen}))


main(*sys.argv[1:])
