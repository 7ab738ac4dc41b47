"""Reads an environment's branch of the GitOps repository."""

from dataclasses import dataclass

from actions import Clone, Failed, say

TRACKING = ".github/tracking/Promoted_Commit_Id"


@dataclass(frozen=True)
class Commit:
    id: str
    time: int


class History(Clone):
    def fetch(self, branch: str) -> str:
        """Returns the branch's head."""
        self.git("fetch", "--quiet", "origin", f"+refs/heads/{branch}:refs/heads/{branch}", pauses=(2, 10))
        return self.git("rev-parse", f"refs/heads/{branch}")

    def log(self, *arguments: str) -> list[Commit]:
        lines = self.git("log", "--first-parent", "--ignore-missing", "--format=%H %ct", *arguments).splitlines()
        return [Commit(commit, int(seconds)) for commit, seconds in map(str.split, lines)]

    def merges(self, head: str) -> list[Commit]:
        """The last two commits with which the branch took another commit of main, newest first."""
        return self.log("-2", head, "--", TRACKING)

    def after(self, commit: str, head: str) -> list[Commit]:
        return self.log(f"{commit}..{head}")

    def names(self, commit: str, folder: str) -> list[str]:
        paths = self.git("ls-tree", "-z", "--name-only", commit, "--", f"./{folder}/")
        return [path.rpartition("/")[2] for path in paths.split("\0") if path]

    def read(self, commit: str, path: str) -> str | None:
        # The clone fetches a file when it is first read.
        return self.git("show", f"{commit}:{path}", pauses=(2, 10)) if self.git("ls-tree", commit, "--", path) else None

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
