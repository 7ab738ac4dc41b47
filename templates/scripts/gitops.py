"""Reads an environment's branch of the GitOps repository."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from actions import Clone, Failed, Repository, say

TRACKING = ".github/tracking/Promoted_Commit_Id"
PROMOTION_FOLDER = "kalypso-promotion"

Proof = Literal["stamped", "unstamped", "not promoted", "not requested"]


@dataclass(frozen=True)
class Commit:
    id: str
    time: int


def proof_of(environment: str, tracked: str, requested: str | None, rendered: str | None) -> Proof:
    """What three files of one GitOps commit prove. An older cd.yaml requests no stamp."""
    if requested is None:
        return "not requested"
    if not requested.startswith(f"# {tracked} to {environment}, "):
        return "not promoted"
    return "stamped" if rendered == requested else "unstamped"


def is_generated(path: str) -> bool:
    """The scheduler leaves root files and dot-folders alone."""
    return path == TRACKING or ("/" in path and not path.startswith("."))


def schedulers_pulls(gitops: Repository, environment: str) -> list[Any]:
    """The open ones, newest first."""
    pulls = gitops.api(f"pulls?base={environment}&per_page=100")
    return [one for one in pulls if one["head"]["ref"].startswith("deployment/") and (one["head"]["repo"] or {}).get("full_name") == gitops.name]


class History(Clone):
    def fetch(self, branch: str) -> str:
        """Returns the branch's head."""
        self.git("fetch", "--quiet", "origin", f"+refs/heads/{branch}:refs/heads/{branch}", pauses=(2, 10))
        return self.git("rev-parse", f"refs/heads/{branch}")

    def fetch_commit(self, commit: str) -> None:
        self.git("fetch", "--quiet", "origin", commit, pauses=(2, 10))

    def log(self, *arguments: str) -> list[Commit]:
        lines = self.git("log", "--first-parent", "--ignore-missing", "--format=%H %ct", *arguments).splitlines()
        return [Commit(commit, int(seconds)) for commit, seconds in map(str.split, lines)]

    def merges(self, head: str) -> list[Commit]:
        """The last two commits with which the branch took another commit of main, newest first."""
        return self.log("-2", head, "--", TRACKING)

    def after(self, commit: str, head: str) -> list[Commit]:
        return self.log(f"{commit}..{head}")

    def merge_base(self, one: str, other: str) -> str:
        return self.git("merge-base", one, other)

    def authors(self, commit: str, head: str) -> list[str]:
        """The e-mail address of each commit after `commit`."""
        return self.git("log", "--format=%ae", f"{commit}..{head}").splitlines()

    def changed(self, one: str, other: str) -> list[str]:
        return [path for path in self.git("diff", "-z", "--name-only", "--no-renames", one, other).split("\0") if path]

    def has_tracked(self, head: str, promoted: str) -> bool:
        """Whether the branch has ever had that commit of main."""
        return self.git("log", "-1", "--format=%H", f"-S{promoted}", head, "--", TRACKING) != ""

    def check_out(self, commit: str) -> Path:
        root = Path(self.folder).with_name(commit)
        if not root.exists():
            self.git("worktree", "add", "--quiet", "--detach", str(root), commit)
        return root

    def names(self, commit: str, folder: str) -> list[str]:
        paths = self.git("ls-tree", "-z", "--name-only", commit, "--", f"./{folder}/")
        return [path.rpartition("/")[2] for path in paths.split("\0") if path]

    def read(self, commit: str, path: str) -> str | None:
        # The clone fetches a file when it is first read.
        return self.git("show", f"{commit}:{path}", pauses=(2, 10)) if self.git("ls-tree", commit, "--", path) else None

    def proof_at(self, commit: str) -> Proof:
        files = (self.read(commit, f"kalypso-promotion/{name}/reconciler.yaml") for name in ("requested", "rendered"))
        return proof_of(self.branch, self.read(commit, TRACKING) or "", *files)

    def branches(self, pattern: str) -> dict[str, str]:
        """The head of each, by name."""
        lines = self.git("ls-remote", "origin", f"refs/heads/{pattern}", pauses=(2, 10)).splitlines()
        return {name.removeprefix("refs/heads/"): head for head, name in map(str.split, lines)}

    def move(self, branches: dict[str, str]) -> None:
        """Points each branch at its commit. An empty one deletes it."""
        try:
            self.git("push", "--quiet", "--force", "origin", *(f"{commit}:refs/heads/{name}" for name, commit in branches.items()))
        except Failed as error:
            say("warning", f"Let this workflow push branches under kalypso/, or the gate cannot resume by itself, or record what has passed. {error}")
