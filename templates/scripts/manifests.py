"""Reads a checkout as Flux does."""

import subprocess
import tempfile
from collections.abc import Hashable, Iterator
from pathlib import Path
from typing import Any

import yaml

KUSTOMIZATIONS = ("kustomization.yaml", "kustomization.yml", "Kustomization")
UNREADABLE = (yaml.YAMLError, OSError, ValueError)


class Loader(yaml.SafeLoader):
    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Hashable, Any]:
        keys = [key.value for key, _ in node.value]
        for index, (key, _) in enumerate(node.value):
            if key.value in keys[:index]:
                raise yaml.MarkedYAMLError(problem=f"key {key.value} is repeated", problem_mark=key.start_mark)
        return super().construct_mapping(node, deep)


def synced_files(root: Path) -> set[Path]:
    """.sourceignore has the syntax of .gitignore, so an empty index lists what it leaves."""
    with tempfile.TemporaryDirectory() as empty:
        subprocess.run(["git", "init", "--quiet", "--bare", empty], check=True)
        listing = ["ls-files", "-z", "--others", "--exclude-per-directory", ".sourceignore"]
        names = subprocess.run(["git", "--git-dir", empty, "--work-tree", ".", *listing], cwd=root, capture_output=True, text=True, check=True)
    return {Path(name) for name in names.stdout.split("\0") if name}


def sources_among(files: set[Path], folder: Path) -> list[Path]:
    """Flux reads a folder with a kustomization through it, and any other YAML file as it is."""
    built = {path.parent for path in files if path.name in KUSTOMIZATIONS and path.is_relative_to(folder)}
    manifests = [path for path in files if path.is_relative_to(folder) and (path.suffix in (".yaml", ".yml") or path.name in KUSTOMIZATIONS)]
    return sorted({next((parent for parent in reversed(path.parents) if parent in built), path) for path in manifests})


def unlisted(item: Any) -> Iterator[Any]:
    if isinstance(item, dict) and str(item.get("kind")).endswith("List") and isinstance(item.get("items"), list):
        for inner in item["items"]:
            yield from unlisted(inner)
    else:
        yield item


def objects_in(source: Path) -> Iterator[Any]:
    if source.is_dir():
        build = subprocess.run(["kubectl", "kustomize", "--load-restrictor=LoadRestrictionsNone", source.resolve()], capture_output=True)
        if build.returncode:
            raise ValueError(build.stderr.decode())
        text = build.stdout
    else:
        text = source.read_bytes()
    for document in yaml.load_all(text, Loader):
        if document not in (None, {}):
            yield from unlisted(document)


def is_local(metadata: dict[str, Any]) -> bool:
    annotations = metadata.get("annotations")
    return isinstance(annotations, dict) and annotations.get("config.kubernetes.io/local-config") == "true"
