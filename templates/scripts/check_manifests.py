"""Checks the manifests of main, in the current folder."""

import re
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from manifests import UNREADABLE, is_local, objects_in, sources_among, synced_files

# Each object with its file, by its group, kind and name.
Seen = dict[tuple[str, str, str], tuple[Path, Any]]

GROUP = "scheduler.kalypso.io"
# The spec of each kind. "?" marks an optional field, and "*" stands for any key.
REF = {"repo": str, "branch": str, "path": str}
SELECTOR = {"matchLabels?": {"*": str}, "matchExpressions?": [{"key": str, "operator": str, "values?": [str]}]}
SPECS = {
    "Environment": {"controlPlane": REF},
    "WorkloadRegistration": {"workload": REF, "workspace?": str},
    "Template": {"type": str, "manifests": [str], "contentType?": str},
    "ClusterType": {"reconciler": str, "namespaceService": str, "configType": str},
    "ConfigSchema": {"schema": str},
    "DeploymentTarget": {"environment": str, "manifests": {"*": str}, "configSchemas?": [str]},
    "SchedulingPolicy": {
        "deploymentTargetSelector": {"labelSelector": SELECTOR, "workspace?": str},
        "clusterTypeSelector": {"labelSelector": SELECTOR},
    },
    "BaseRepo": {**REF, "commit?": str},
    "GitOpsRepo": REF,
}
VARIABLES = "Environment ClusterType Workspace Workload DeploymentTargetName Namespace Labels Manifests ConfigData".split()
# Flux presents a source's token to whichever host the source names, over plain HTTP too.
ON_GITHUB = re.compile(r"https://(?ai:(www\.)?github\.com)(:443)?/")
OFF_GITHUB = "the address must start with https://github.com/, or Flux would send the scheduler's token to another host"


def check_shape(value: Any, shape: Any, where: str) -> Iterator[str]:
    if shape is str:
        if not isinstance(value, str):
            yield f"{where} must be a string"
    elif not isinstance(value, type(shape)):
        yield f"{where} must be a {'list' if isinstance(shape, list) else 'map'}"
    elif isinstance(shape, list):
        for index, item in enumerate(value):
            yield from check_shape(item, shape[0], f"{where}[{index}]")
    else:
        yield from (f"{where}.{key} is missing" for key in shape if key[-1] not in "?*" and key not in value)
        for key, item in value.items():
            inner = shape.get(key) or shape.get(f"{key}?") or shape.get("*")
            if inner is None:
                yield f"{where}.{key} is not a known field"
            elif item is not None or key in shape:
                yield from check_shape(item, inner, f"{where}.{key}")


def check_template(text: str) -> Iterator[str]:
    action = re.compile(r"\{\{-?\s*(.*?)\}\}", re.S)
    blocks: list[str] = []
    for code in action.findall(text):
        code = re.sub(r'/\*.*?\*/|"(?:\\.|[^"\\])*"|`[^`]*`', "", code, flags=re.S)
        word = re.split(r"\W", code)[0]
        if set(blocks) <= {"if"}:  # other blocks change what the dot means
            for name in re.findall(r"(?<![\w)])\.([A-Za-z]\w*)", code):
                if name not in VARIABLES:
                    yield f".{name} is not a template variable; they are {', '.join(VARIABLES)}"
        if word in ("if", "range", "with", "define", "block"):
            blocks.append(word)
        elif word == "else" and blocks and re.match(r"else\s+with\b", code):
            blocks[-1] = "with"
        elif word == "end" and blocks:
            blocks.pop()
        elif word == "end":
            yield "a template has an end that closes nothing"
    if blocks:
        yield f"a template's {blocks[-1]} has no end"
    if "{{" in action.sub("", text):
        yield "a template action is not closed"


def check_object(item: Any, path: Path, seen: Seen) -> Iterator[str]:
    metadata = item.get("metadata") if isinstance(item, dict) else None
    if not isinstance(metadata, dict):
        yield "not a Kubernetes object; fix it, or list the file in .sourceignore"
        return
    version, kind, name = item.get("apiVersion"), item.get("kind"), metadata.get("name", "")
    if not all(isinstance(field, str) and field for field in (version, kind, name)):
        yield "apiVersion, kind and metadata.name must all be strings"
        return
    if is_local(metadata):
        return
    identity = (version.rpartition("/")[0], kind, name)
    if identity in seen:
        yield f"{kind} {name} is also defined in {seen[identity][0]}"
    seen[identity] = path, item
    for field in ("labels", "annotations"):
        yield from check_shape(metadata.get(field) or {}, {"*": str}, f"metadata.{field}")
    if (version, kind) == ("v1", "ConfigMap"):
        yield from check_shape(item.get("data") or {}, {"*": str}, "data")
    spec = item.get("spec")
    if version.startswith("source.toolkit.fluxcd.io/") and isinstance(spec, dict):
        secret, url = spec.get("secretRef"), spec.get("url")
        if isinstance(secret, dict) and secret.get("name") == "gh-repo-secret" and isinstance(url, str) and not ON_GITHUB.match(url):
            yield OFF_GITHUB
    if "kalypso" not in version and ("/" in version or kind not in SPECS):
        return

    if version != "scheduler.kalypso.io/v1alpha1":
        yield "apiVersion must be scheduler.kalypso.io/v1alpha1"
    if kind not in SPECS:
        yield f"{kind} is not a kind that main can hold" + ("; use kalypso-bootstrap workload add" if kind == "Workload" else "")
        return
    if not re.fullmatch(r"[a-z0-9]([a-z0-9.-]*[a-z0-9])?", name):
        yield f"{name} is not a valid name: use lowercase letters, digits and hyphens"
    if kind == "Environment" and not (name.isalnum() and path.parts[0] == ".environments"):
        yield "an Environment belongs in .environments/, under a name of letters and digits only"
    if kind in ("Environment", "WorkloadRegistration") and name == "main":
        yield f"no {kind} may be named main"
    wrong = list(check_shape(spec, SPECS[kind], "spec"))
    yield from wrong
    if kind in ("Environment", "WorkloadRegistration", "BaseRepo") and not wrong:
        if not ON_GITHUB.match(spec.get("controlPlane", spec.get("workload", spec))["repo"]):
            yield OFF_GITHUB
    if kind == "Template" and not wrong:
        if item["spec"]["type"] not in ("reconciler", "namespace", "config"):
            yield "spec.type must be reconciler, namespace or config"
        manifests = item["spec"]["manifests"]
        if not all(text.endswith("\n") for text in manifests[:-1] if text):
            yield "a manifest must end with a newline, or the next one is glued to it: write it as a | block"
        for text in manifests:
            yield from check_template(text or "")


def check_source(path: Path, seen: Seen) -> Iterator[str]:
    try:
        for item in objects_in(path):
            yield from check_object(item, path, seen)
    except UNREADABLE as error:
        yield str(error)


def check_versions(seen: Seen) -> Iterator[tuple[Path, str]]:
    """A version that only a later environment has would arrive there without having run."""
    versions: dict[tuple[str, str, str], dict[str, set[tuple[str, str]]]] = {}
    files = {}
    for (group, kind, _), (path, item) in seen.items():
        if (group, kind) != (GROUP, "DeploymentTarget"):
            continue
        environment, manifests = item["spec"]["environment"], item["spec"]["manifests"]
        if manifests.get("commit") and (GROUP, "Environment", environment) in seen:
            repository = re.sub(r"(\.git)?/*$", "", manifests.get("repo") or "").lower()
            source = ((item["metadata"].get("labels") or {}).get("workload", ""), repository, manifests.get("branch") or "main")
            # Two attempts are two releases, because a hold applies to only one of them.
            attempt = f" (attempt {manifests['attempt']})" if manifests.get("attempt") else ""
            versions.setdefault(source, {}).setdefault(environment, set()).add((manifests["commit"], attempt))
            files[source] = path
    for source, commits in versions.items():
        if len({frozenset(some) for some in commits.values()}) > 1:
            listed = "; ".join(f"{name} has {', '.join(sorted(one[:7] + more for one, more in some))}" for name, some in commits.items())
            yield files[source], f"the environments must get the same version, but {listed}. Run kalypso-bootstrap workload release {source[0]}"


synced = synced_files(Path())
problems: list[tuple[str | Path, str]] = [
    (".sourceignore", f"{folder}/ must be listed")
    for folder in (".github", ".environments")
    if any(path.parts[0] == folder for path in synced)
]
sources = sources_among({path for path in synced if path.parts[0] not in (".github", ".environments")}, Path())
# The scheduler's chart syncs this folder on its own.
sources += sources_among(set(Path(".environments").rglob("*.y*ml")), Path(".environments"))
seen: Seen = {}
problems += [(path, problem) for path in sorted(sources) for problem in check_source(path, seen)]
# This reads fields whose shape the checks above have found right.
problems = problems or list(check_versions(seen))
for file, problem in problems:
    print(f"::error file={file}::{file}:", *problem.split())
print(f"Checked {len(seen)} objects and found {len(problems)} problems.")
sys.exit(bool(problems))
