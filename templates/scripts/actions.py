"""What the workflows' scripts share: annotations, GitHub's API through gh, and git."""

import itertools
import json
import os
import re
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

# GitHub names this login as the creator of whatever a job's own token writes.
WORKFLOWS = "github-actions[bot]"
# Flux can repeat its reports for days, and bury a status under thousands of others.
MOST_PAGES = 10
# Git expands the token itself, which keeps it off the disk.
CREDENTIALS = 'credential.helper=!f() { echo username=x-access-token; echo "password=$GH_TOKEN"; }; f'

Status = dict[str, Any]


class Failed(Exception):
    pass


class Refused(Failed):
    """GitHub answered with a 4xx."""

    def __init__(self, message: str, code: int) -> None:
        super().__init__(message)
        self.code = code


def say(level: str, text: str) -> None:
    print(f"::{level}::" + " ".join(text.split()).replace("%", "%25"))


def exit_on_failure(main: Callable[[], None]) -> None:
    try:
        main()
    except Failed as error:
        say("error", str(error))
        sys.exit(1)


def one_line(text: str) -> str:
    """Fits a status, which takes 140 characters and none of four bytes."""
    text = " ".join("".join(c if c.isprintable() and ord(c) < 0x10000 else " " for c in text).split())
    return text if len(text) <= 140 else text[:137] + "..."


def is_environment(name: str) -> bool:
    return re.fullmatch("[a-z0-9]{1,63}", name) is not None and name != "main"


def is_commit(text: str) -> bool:
    return re.fullmatch("[0-9a-f]{40}", text) is not None


def require_environment(name: str) -> str:
    if not is_environment(name):
        raise Failed("environment must be lowercase letters and digits, and not main.")
    return name


def run(*command: str, body: str = "", token: str | None = None, pauses: tuple[int, ...] = ()) -> str:
    """Tries again after each of the pauses, unless GitHub has refused the request."""
    variables = os.environ | ({"GH_TOKEN": token} if token else {})
    done = subprocess.run(command, input=body, capture_output=True, text=True, env=variables, check=False)
    if done.returncode == 0:
        return done.stdout
    is_limited = "rate limit" in done.stderr.lower()
    if not is_limited and (refusal := re.search(r"HTTP (4\d\d)", done.stderr)):
        raise Refused(done.stderr, int(refusal[1]))
    if not pauses or "not found" in done.stderr:
        raise Failed(done.stderr)
    # GitHub asks for a minute's rest after a rate limit.
    time.sleep(pauses[0] + 60 * is_limited)
    return run(*command, body=body, token=token, pauses=pauses[1:])


@dataclass
class Repository:
    name: str
    token: str | None = None
    requests: int = 0

    def api(self, path: str, body: object = None, method: str | None = None) -> Any:
        self.requests += 1
        options = (["--input", "-"] if body else []) + (["--method", method] if method else [])
        reply = run("gh", "api", f"repos/{self.name}/{path}", *options, body=json.dumps(body), token=self.token, pauses=(2, 10))
        return json.loads(reply.strip() or "null")

    def find(self, path: str) -> Any:
        try:
            return self.api(path)
        except Refused as error:
            if error.code != 404:
                raise
            return None

    def dispatch(self, workflow: str, branch: str, inputs: dict[str, str]) -> None:
        self.api(f"actions/workflows/{workflow}/dispatches", {"ref": branch, "inputs": inputs})

    def set_status(self, commit: str, context: str, state: str, description: str, link: str) -> Status:
        body = {"context": context, "state": state, "description": one_line(description), "target_url": link}
        status: Status = self.api(f"statuses/{commit}", body)
        return status

    def latest_statuses(self, commit: str) -> dict[str, Status]:
        """The newest status of each context, whoever wrote it."""
        found: dict[str, Status] = {}
        # A status that arrives between two pages can shift another one out of sight.
        for _ in range(5):
            for page in itertools.count(1):
                reply = self.api(f"commits/{commit}/status?per_page=100&page={page}")
                found.update((status["context"], status) for status in reply["statuses"])
                if page * 100 >= reply["total_count"]:
                    break
            if len(found) >= reply["total_count"]:
                return found
        raise Failed(f"GitHub did not list every status of {commit}.")

    def statuses(self, commit: str) -> Iterator[Status]:
        """All of them, newest first."""
        for page in itertools.count(1):
            listed = self.api(f"commits/{commit}/statuses?per_page=100&page={page}")
            yield from listed
            if len(listed) < 100:
                return

    def own_statuses(self, commit: str, context: str) -> Iterator[Status]:
        """Those that a workflow wrote, newest first. A member's token can write in any context."""
        listed = itertools.islice(self.statuses(commit), MOST_PAGES * 100)
        return (one for one in listed if one["context"] == context and (one["creator"] or {}).get("login") == WORKFLOWS)


class Clone:
    """Git does not count against a job's 1,000 requests an hour."""

    def __init__(self, url: str, branch: str, *options: str) -> None:
        self.branch = branch
        self.folder = os.path.join(os.environ["RUNNER_TEMP"], "clone")
        run("git", "clone", "--quiet", "--config", CREDENTIALS, *options, "--branch", branch, f"{url}.git", self.folder, pauses=(2, 10))

    def git(self, *arguments: str, pauses: tuple[int, ...] = ()) -> str:
        return run("git", "-C", self.folder, *arguments, pauses=pauses).strip()
