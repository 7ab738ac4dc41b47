"""Reads and moves the pin in base-repo.yaml, whatever the file's style."""

import yaml

from actions import Failed


def get(node: yaml.Node | None, key: str) -> yaml.Node | None:
    pairs = node.value if isinstance(node, yaml.MappingNode) else []
    return next((value for name, value in pairs if name.value == key), None)


def find_spec(text: str) -> yaml.MappingNode:
    try:
        documents = list(yaml.compose_all(text, yaml.SafeLoader))
    except yaml.YAMLError as error:
        raise Failed(f"base-repo.yaml is not YAML: {error}") from None
    for document in documents:
        kind, name, spec = get(document, "kind"), get(get(document, "metadata"), "name"), get(document, "spec")
        if kind and name and (kind.value, name.value) == ("BaseRepo", "main") and isinstance(spec, yaml.MappingNode):
            return spec
    raise Failed("base-repo.yaml holds no BaseRepo named main.")


def field_of(text: str, key: str) -> str:
    node = get(find_spec(text), key)
    return str(node.value).strip() if node else ""


def with_pin(text: str, commit: str) -> str:
    spec = find_spec(text)
    old = get(spec, "commit")
    if old is None:
        first = spec.value[0][0].start_mark
        newline = "\r\n" if "\r\n" in text else "\n"
        entry = f'"commit": "{commit}", ' if spec.flow_style else f'commit: "{commit}"{newline}' + " " * first.column
        text = text[: first.index] + entry + text[first.index :]
    elif old.value != commit:
        start = old.start_mark.index
        end = start + len(text[start : old.end_mark.index].rstrip())
        text = text[:start] + (" " if start == end else "") + f'"{commit}"' + text[end:]
    if field_of(text, "commit") != commit:
        raise Failed("Could not set spec.commit in base-repo.yaml.")
    return text
