"""Keeps a release that was rolled back from travelling on.

A hold has an environment run an earlier version in place of one release. Commits then pass there
without that release having run. So an environment that it has yet to reach gets a hold too, which
keeps the version that this environment has.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import yaml

from actions import Clone, Failed, is_environment

FOLDER = "holds"
PREFIX = "kalypsoHold-"

# A workload, and the key with which a hold names one of its releases.
Release = tuple[str, str]


@dataclass(frozen=True)
class Pin:
    release: Release
    revision: str


@dataclass(frozen=True)
class Hold:
    path: str
    name: str
    revision: str


def workload_of(item: Any) -> str:
    return str((item["metadata"].get("labels") or {}).get("workload", ""))


def pins_among(objects: list[Any], environment: str) -> dict[str, Pin]:
    """By the name of the target."""
    pins = {}
    for item in objects:
        if item["kind"] == "DeploymentTarget" and item["spec"]["environment"] == environment and item["spec"]["manifests"].get("commit"):
            commit, attempt, revision = (item["spec"]["manifests"].get(key) or "" for key in ("commit", "attempt", "revision"))
            release = workload_of(item), PREFIX + "-".join(filter(None, (commit, attempt)))
            pins[item["metadata"]["name"]] = Pin(release, revision if revision.endswith(f"@sha1:{commit}") else f"sha1:{commit}")
    return pins


def holds_at(clone: Clone, commit: str) -> dict[Release, Hold]:
    holds = {}
    for path in clone.git("ls-tree", "-r", "-z", "--name-only", commit, "--", f"{FOLDER}/").split("\0"):
        try:
            for item in yaml.safe_load_all(clone.git("show", f"{commit}:{path}")) if path.endswith((".yaml", ".yml")) else ():
                for key, revision in (item or {}).get("data", {}).items():
                    holds[workload_of(item), key] = Hold(path, item["metadata"]["name"], revision)
        except (yaml.YAMLError, KeyError, AttributeError):
            continue  # It is no hold.
    return holds


def commits_that_count(clone: Clone, environment: str, commit: str) -> Iterator[str]:
    """The head of an environment's branch, and its commits from while it had `commit`, which may have passed with a hold that is gone."""
    log = ["log", "--first-parent", "--ignore-missing", "--format=%H", f"refs/remotes/origin/{environment}"]

    def requests(one: str, text: str) -> bool:
        return clone.git("ls-tree", one, "promotion.yaml") != "" and text in clone.git("show", f"{one}:promotion.yaml")

    # An ephemeral environment has another's promotion.yaml.
    if (with_holds := clone.git(*log, "--", FOLDER).split()) and requests(head := clone.git(*log, "-1"), f" to {environment}, next="):
        pin = f"{commit} to {environment}, next="
        yield head
        yield from (one for one in [*with_holds, *clone.git(*log, f"-G{pin}", "--", "promotion.yaml").split()] if requests(one, pin))


def text_of(release: Release, name: str, revision: str) -> str:
    metadata = {"name": name, "labels": {"platform-config": "true", "workload": release[0]}}
    text = yaml.safe_dump({"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata, "data": {release[1]: revision}}, sort_keys=False)
    return f"# Written by the cd workflow, because this release was rolled back in another environment.\n{text}"


def holds_for(clone: Clone, commit: str, declared: str, pinned: dict[str, Pin], promoted: dict[str, Pin]) -> dict[str, str]:
    """The files that the clone's environment needs with `commit`, by path. A release that it has already is its own to roll back."""
    had = {pin.release for pin in pinned.values()}
    if not (arriving := {target: pin.release for target, pin in promoted.items() if pin.release not in had}):
        return {}
    others = [name for file in declared.split() if is_environment(name := file.partition(".")[0]) and name != clone.branch]
    commits = [one for name in others for one in commits_that_count(clone, name, commit)]
    elsewhere = {release: hold for one in commits for release, hold in holds_at(clone, one).items()}
    own, files = holds_at(clone, "HEAD"), {}
    for target, release in arriving.items():
        if hold := elsewhere.get(release):
            # A target that is new here has no version to keep, and gets the one that runs in its place there.
            kept = own.get(pinned[target].release, pinned[target]) if target in pinned else hold
            place = own.get(release, hold)
            files[place.path] = text_of(release, place.name, kept.revision)
    return files


def require_listed(files: dict[str, str], kustomization: str, environment: str) -> None:
    """A folder with a kustomization applies only the files that it lists."""
    for path in files:
        if path.rpartition("/")[2] not in kustomization:
            raise Failed(
                f"This commit brings a release that was rolled back. Copy {path} from that environment to {environment}, "
                "list it in the kustomization, and re-run this job."
            )
