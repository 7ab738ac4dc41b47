import os
import sys

import yaml


def get(node: yaml.Node | None, key: str) -> yaml.Node | None:
    pairs = node.value if isinstance(node, yaml.MappingNode) else []
    return next((value for name, value in pairs if name.value == key), None)


def find_spec(text: str) -> yaml.MappingNode:
    for document in yaml.compose_all(text, yaml.SafeLoader):
        kind, name, spec = get(document, "kind"), get(get(document, "metadata"), "name"), get(document, "spec")
        if kind and name and (kind.value, name.value) == ("BaseRepo", "main") and isinstance(spec, yaml.MappingNode):
            return spec
    sys.exit("::error::base-repo.yaml holds no BaseRepo named main.")


commit = os.environ["COMMIT"]
with open("base-repo.yaml", encoding="utf-8", newline="") as file:
    text = file.read()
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
new = get(find_spec(text), "commit")
if not new or new.value != commit:
    sys.exit("::error::Could not set spec.commit in base-repo.yaml.")
with open("base-repo.yaml", "w", encoding="utf-8", newline="") as file:
    file.write(text)
print(old.value.strip() if old else "")
