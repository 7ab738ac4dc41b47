"""Carries a rollback along the chain.

A hold has an environment run an earlier version in place of one release. A commit then passes
there without that release having run, so the next environment must get the hold together with it.
"""

from collections.abc import Iterator
from typing import Any

import yaml

from actions import Clone, Failed, is_environment

FOLDER = "holds"
PREFIX = "kalypsoHold-"

# A workload, and the key with which a hold names one of its releases.
Release = tuple[str, str]


def releases_among(objects: list[Any], environment: str | None = None) -> set[Release]:
    found = set()
    for item in objects:
        if item["kind"] == "DeploymentTarget" and environment in (None, item["spec"]["environment"]):
            parts = [item["spec"]["manifests"].get(key) for key in ("commit", "attempt")]
            if parts[0]:
                found.add(((item["metadata"].get("labels") or {}).get("workload", ""), PREFIX + "-".join(filter(None, parts))))
    return found


def held_by(text: str) -> set[Release]:
    maps = [item for item in yaml.safe_load_all(text) if isinstance(item, dict) and item.get("kind") == "ConfigMap"]
    return {((item["metadata"].get("labels") or {}).get("workload", ""), key) for item in maps for key in item.get("data") or {}}


def while_pinned(clone: Clone, environment: str, commit: str) -> Iterator[tuple[str, str]]:
    """The commits of an environment's branch that pinned `commit`, or changed a hold meanwhile, newest first. Each has its promotion.yaml."""
    branch, pin = f"refs/remotes/origin/{environment}", f"promotion: \"{commit} to {environment}, "
    log = ["log", "--first-parent", "--ignore-missing", "--format=%H", branch]
    if not (with_holds := clone.git(*log, "--", FOLDER).split()):
        return
    wanted = {*with_holds, *clone.git(*log, f"-G{pin}", "--", "promotion.yaml").split()}
    for one in clone.git(*log).split():
        if one in wanted and clone.git("ls-tree", one, "promotion.yaml") and pin in (text := clone.git("show", f"{one}:promotion.yaml")):
            yield one, text


def holds_to_carry(clone: Clone, commit: str, declared: str, arriving: set[Release]) -> dict[str, str]:
    """The files, by path, that held one of the arriving releases while `commit` was in the environment before."""
    names = [name.partition(".")[0] for name in declared.split()]
    files: dict[str, str] = {}
    for name in filter(is_environment, names) if arriving else ():
        for one, promotion in while_pinned(clone, name, commit):
            following = promotion.partition("next=")[2].partition('"')[0]
            # If the chain has changed since, any earlier environment may be the one before.
            if name == clone.branch or (following != clone.branch and f'environments: "{declared}"' in promotion):
                continue
            for path in clone.git("ls-tree", "-r", "-z", "--name-only", one, "--", f"{FOLDER}/").split("\0"):
                if path.endswith((".yaml", ".yml")) and path not in files:
                    try:
                        text = clone.git("show", f"{one}:{path}") + "\n"
                        files |= {path: text} if held_by(text) & arriving else {}
                    except (yaml.YAMLError, KeyError, AttributeError):
                        continue  # Flux applied nothing of that commit.
    return files


def require_listed(files: dict[str, str], kustomization: str, environment: str) -> None:
    """A folder with a kustomization applies only the files that it lists."""
    for path in files:
        if path.rpartition("/")[2] not in kustomization:
            raise Failed(
                f"A workload was rolled back in the environment before. Copy {path} from there to {environment}, "
                "list it in the kustomization, and re-run this job."
            )
