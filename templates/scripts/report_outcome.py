"""Shows on a commit of main what the GitOps repository says of its merge, and finds where it goes next."""

import base64
import os
from collections.abc import Mapping

from actions import Failed, Repository, Status, exit_on_failure, is_commit, require_environment
from chain import declared_environments, recorded_next


def check_inputs(settings: Mapping[str, str]) -> None:
    require_environment(settings["ENVIRONMENT"])
    if not is_commit(settings["GITOPS_COMMIT"]):
        raise Failed("commit_id must be a full commit id.")
    if settings["COMMIT"] and not is_commit(settings["COMMIT"]):
        raise Failed("promoted_commit_id must be a full commit id, or empty.")
    if settings["HEALTH"] not in ("pending", "success", "failure", "error", ""):
        raise Failed("health_state must be pending, success, failure, error, or empty.")


def report(settings: Mapping[str, str], control_plane: Repository) -> bool:
    """Whether the commit goes on."""
    commit, health, context = settings["COMMIT"], settings["HEALTH"], f"kalypso/{settings['ENVIRONMENT']}"
    link = f"{settings['GITHUB_SERVER_URL']}/{settings['GITOPS']}/commit/{settings['GITOPS_COMMIT']}"

    def show(state: str, description: str) -> None:
        control_plane.set_status(commit, context, state, description, link)

    def outranking() -> Status | None:
        """Messages can be late or repeated. For one merge, a success outranks everything, and anything outranks pending."""
        earlier = [one for one in control_plane.own_statuses(commit, context) if one["target_url"] == link]
        passes = [one for one in earlier if one["state"] == "success"]
        return next(iter(passes or [one for one in earlier if health == "pending" and one["state"] != "pending"]), None)

    if not health:
        show("success", "Merged; health was not checked")
        return True
    if (earlier := outranking()) and not (health == "success" and is_rerun(settings)):
        print(f"This merge already has the state {earlier['state']}.")
        return False
    show(health, settings["DESCRIPTION"])
    # Another run may have reported in the meantime.
    if health != "success" and (earlier := outranking()):
        show(earlier["state"], earlier["description"])
    return health == "success"


def is_rerun(settings: Mapping[str, str]) -> bool:
    return settings.get("GITHUB_RUN_ATTEMPT", "1") != "1"


def outputs(settings: Mapping[str, str], control_plane: Repository) -> dict[str, str]:
    check_inputs(settings)
    environment = settings["ENVIRONMENT"]
    if not settings["COMMIT"]:
        print(f"Only the configuration of {environment} changed: there is nothing to promote.")
        return {}
    if not report(settings, control_plane):
        return {}
    # Only a job inside a GitHub environment can read its link. That is one more job, and asks its reviewers again.
    file = control_plane.find(f"contents/promotion.yaml?ref={environment}")
    text = base64.b64decode(file["content"]).decode() if file else ""
    recorded = recorded_next(text, environment, declared_environments(control_plane))
    if recorded is not None and not is_rerun(settings):
        return {"next": recorded}
    # GitHub creates any environment that a job names.
    return {"read_link": "true", "environment": environment if control_plane.find(f"environments/{environment}") else ""}


def main() -> None:
    found = outputs(os.environ, Repository(os.environ["GITHUB_REPOSITORY"]))
    with open(os.environ["GITHUB_OUTPUT"], "a") as file:
        file.writelines(f"{name}={value}\n" for name, value in found.items())


if __name__ == "__main__":
    exit_on_failure(main)
