"""GitHub in memory, behind the classes through which the workflows' scripts reach it."""

import base64
import hashlib
import re
import threading
from dataclasses import dataclass, field
from datetime import datetime, timezone
from urllib.parse import parse_qsl, urlparse

import actions
import gitops
import promote

NAME = "acme/repository"


class Jobs:
    """Runs each job in a thread, one at a time. A job gives way at every request, and is also the scripts' `time`."""

    def __init__(self):
        self.now, self.live, self.turn = 0.0, [], threading.Semaphore(0)

    def time(self):
        return self.now

    def sleep(self, seconds=0):
        job = threading.current_thread()
        if job in self.live:
            job.wakes_at = self.now + seconds
            self.turn.release()
            job.turn.acquire()

    def start(self, work, then=None):
        def main():
            job.turn.acquire()
            try:
                work()
            except actions.Failed:
                pass
            except BaseException as error:
                job.crash = error
            self.live.remove(job)
            if then:
                then()
            self.turn.release()

        job = threading.Thread(target=main, daemon=True)
        job.turn, job.wakes_at, job.crash = threading.Semaphore(0), self.now, None
        self.live.append(job)
        job.start()

    def advance(self, job):
        job.turn.release()
        self.turn.acquire()
        if job.crash:
            raise job.crash


@dataclass
class Store:
    """One repository."""

    jobs: Jobs
    on_dispatch: object
    on_status: object
    on_merge: object = None
    commits: dict = field(default_factory=dict)
    branches: dict = field(default_factory=dict)
    statuses: dict = field(default_factory=dict)
    pulls: list = field(default_factory=list)
    authors: dict = field(default_factory=dict)
    count: int = 0

    def commit(self, branch, files, parent=None):
        self.count += 1
        commit = hashlib.sha1(f"{branch}{self.count}".encode()).hexdigest()
        self.commits[commit] = (parent or self.branches.get(branch), dict(files), self.jobs.now)
        self.branches[branch] = commit
        return commit

    def files(self, name):
        return self.commits[self.branches.get(name, name)][1]

    def ancestry(self, commit):
        while commit:
            yield commit
            commit = self.commits[commit][0]

    def add_status(self, commit, login, **fields):
        self.count += 1
        status = {"id": self.count, "creator": {"login": login}, "target_url": "", **fields}
        status["created_at"] = f"{datetime.fromtimestamp(self.jobs.now, timezone.utc):%Y-%m-%dT%H:%M:%SZ}"
        self.statuses.setdefault(commit, []).append(status)
        self.on_status(commit, status)
        return status


class Api(actions.Repository):
    def __init__(self, store):
        super().__init__(NAME, "token")
        self.store = store

    def api(self, path, body=None, method=None):
        self.requests += 1
        self.store.jobs.sleep()
        store, url = self.store, urlparse(path)
        query, parts = dict(parse_qsl(url.query)), url.path.split("/")
        start = (int(query.get("page", 1)) - 1) * 100
        match parts:
            case ["actions", "workflows", workflow, "dispatches"]:
                return store.on_dispatch(workflow, body["inputs"])
            case ["statuses", commit]:
                return store.add_status(commit, actions.WORKFLOWS, **body)
            case ["commits", commit, "statuses"]:
                return store.statuses.get(commit, [])[::-1][start : start + 100]
            case ["commits", commit, "status"]:
                latest = {one["context"]: {**one, "creator": None} for one in store.statuses.get(commit, [])}
                return {"statuses": list(latest.values())[start : start + 100], "total_count": len(latest)}
            case ["commits", commit, "pulls"]:
                return [pull for pull in store.pulls if pull["merged_at"] == commit]
            case ["pulls"]:
                return [pull for pull in store.pulls if pull["state"] == "open" and pull["base"]["ref"] == query["base"]]
            case ["pulls", number]:
                store.pulls[int(number) - 1].update(body or {})
                return store.pulls[int(number) - 1] | {"merge_commit_sha": store.pulls[int(number) - 1]["merged_at"]}
            case ["pulls", number, "merge"]:
                return {"sha": store.on_merge(store.pulls[int(number) - 1], body["sha"])}
            case ["git", "refs", "heads", *_]:
                return None
            case ["contents", ".environments"]:
                return [{"name": name} for name in store.branches if name != "main"]
            case ["contents", file] if file in store.files(query["ref"]):
                return {"content": base64.b64encode(store.files(query["ref"])[file].encode())}
            case ["contents" | "environments", _]:
                raise actions.Refused("Not Found", 404)
        raise AssertionError(path)


class History(gitops.History):
    def __init__(self, store, branch):
        self.store, self.branch = store, branch

    def fetch(self, branch):
        self.store.jobs.sleep()
        return self.store.branches[branch]

    def fetch_commit(self, commit):
        self.store.jobs.sleep()

    def dated(self, commits):
        return [gitops.Commit(one, self.store.commits[one][2]) for one in commits]

    def merges(self, head):
        def tracked(commit):
            return commit and self.read(commit, gitops.TRACKING)

        return self.dated([one for one in self.store.ancestry(head) if tracked(one) != tracked(self.store.commits[one][0])][:2])

    def after(self, commit, head):
        line = list(self.store.ancestry(head))
        return self.dated(line[: line.index(commit)])

    def merge_base(self, one, other):
        earlier = set(self.store.ancestry(one))
        return next(commit for commit in self.store.ancestry(other) if commit in earlier)

    def authors(self, commit, head):
        return [self.store.authors.get(one.id) for one in self.after(commit, head)]

    def changed(self, one, other):
        return [path for path in self.store.files(one) | self.store.files(other) if self.read(one, path) != self.read(other, path)]

    def has_tracked(self, head, promoted):
        return any(self.read(one, gitops.TRACKING) == promoted for one in self.store.ancestry(head))

    def check_out(self, commit):
        return self.store.files(commit)

    def names(self, commit, folder):
        return []

    def read(self, commit, path):
        return self.store.files(commit).get(path)

    def branches(self, pattern):
        self.store.jobs.sleep()
        return {name: head for name, head in self.store.branches.items() if re.fullmatch(pattern.replace("*", ".*"), name)}

    def move(self, branches):
        self.store.jobs.sleep()
        for name, commit in branches.items():
            self.store.branches.pop(name, None)
            self.store.branches.update({name: commit} if commit else {})


class Branch(promote.Branch):
    def __init__(self, store, branch, on_push):
        self.store, self.branch, self.on_push, self.at = store, branch, on_push, store.branches[branch]

    def head(self):
        return self.at

    def read(self, path):
        return self.store.files(self.at).get(path, "")

    def has(self, path):
        return any(name == path or name.startswith(f"{path}/") for name in self.store.files(self.at))

    def is_ancestor(self, commit, later="main"):
        return commit in self.store.ancestry(self.store.branches.get(later, later))

    def objects_at(self, commit, folder):
        return []

    def push(self, files, message):
        self.store.jobs.sleep()
        is_current = self.at == self.store.branches[self.branch]
        if is_current:
            self.on_push()
            self.store.commit(self.branch, self.store.files(self.at) | files)
        self.at = self.store.branches[self.branch]
        return is_current
