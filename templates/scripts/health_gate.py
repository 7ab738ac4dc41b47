import itertools, json, os, re, subprocess, sys, time
from collections import namedtuple

env = os.environ
REPOSITORY, REPORT = env["GITHUB_REPOSITORY"], env.get("REPORT")
ENVIRONMENT = REPORT.split("/")[-1] if REPORT else env["ENVIRONMENT"]
URL = f"{env['GITHUB_SERVER_URL']}/{REPOSITORY}"
BRANCH = f"refs/heads/{ENVIRONMENT}"
GATE, OVERRIDE = f"kalypso/gate/{ENVIRONMENT}", f"kalypso/override/{ENVIRONMENT}"
TRACKING = ".github/tracking/Promoted_Commit_Id"
PREFIX = "KALYPSO_MEMBER_"
REGISTRATIONS = {k: v for k, v in (json.loads(env["VARIABLES"]) or {}).items() if k.startswith(PREFIX)}
# A run never sees a variable change, so after this long it hands over to a new one.
RUN_SECONDS = 300

Merge = namedtuple("Merge", "commit time promoted")
requests = 0

class Failed(Exception):
    pass

def one_line(text):
    """Fits a status, which takes 140 characters and none of four bytes."""
    text = " ".join("".join(c if c.isprintable() and ord(c) < 0x10000 else " " for c in text).split())
    return text if len(text) <= 140 else text[:137] + "..."

def say(level, text):
    print(f"::{level}::" + " ".join(text.split()).replace("%", "%25"))

def run(*command, body="", token=env["GH_TOKEN"]):
    """Tries again, unless GitHub has refused the request."""
    for pause in (2, 10, None):
        done = subprocess.run(command, input=body, capture_output=True, text=True, env={**env, "GH_TOKEN": token})
        if done.returncode == 0:
            return done.stdout.strip()
        if pause is None or re.search(r"HTTP 4\d\d|not found", done.stderr):
            raise Failed(done.stderr)
        time.sleep(pause)

def api(path, body=None, repository=REPOSITORY, **options):
    global requests
    requests += 1
    post = ["--input", "-"] if body else []
    return json.loads(run("gh", "api", f"repos/{repository}/{path}", *post, body=json.dumps(body), **options) or "null")

def git(*arguments):
    return run("git", "--git-dir", "gitops.git", *arguments)

def clone():
    # Git does not count against the token's 1,000 requests an hour. It expands the token itself.
    helper = 'credential.helper=!f() { echo username=x-access-token; echo "password=$GH_TOKEN"; }; f'
    run("git", "clone", "--quiet", "--bare", "--filter=blob:none", "--single-branch",
        "--branch", ENVIRONMENT, "--config", helper, f"{URL}.git", "gitops.git")

def merge_before(revision):
    """The newest commit, up to this one, with which the branch took another control-plane commit."""
    found = git("log", "--first-parent", "-1", "--format=%H %ct", "--ignore-missing", revision, "--", TRACKING)
    if not found:
        return None
    commit, seconds = found.split()
    exists = git("ls-tree", commit, TRACKING)
    return Merge(commit, int(seconds), git("show", f"{commit}:{TRACKING}") if exists else "")

def statuses(commit):
    """The newest status of each context."""
    found = {}
    # A report that arrives between two pages can shift another one out of sight.
    for _ in range(5):
        for page in itertools.count(1):
            reply = api(f"commits/{commit}/status?per_page=100&page={page}")
            found.update((status["context"], status) for status in reply["statuses"])
            if page * 100 >= reply["total_count"]:
                break
        if len(found) >= reply["total_count"]:
            return found
    raise Failed(f"GitHub did not list every status of {commit}.")

def record(merge, context, state, description):
    link = f"{URL}/actions/runs/{env['GITHUB_RUN_ID']}"
    api(f"statuses/{merge.commit}", dict(context=context, state=state, description=one_line(description), target_url=link))

def start_gate():
    api("actions/workflows/health-gate.yaml/dispatches", dict(ref=env["DEFAULT_BRANCH"], inputs=dict(environment=ENVIRONMENT)))

def notify(merge, state, description):
    def dispatch(**more):
        inputs = dict(environment=ENVIRONMENT, commit_id=merge.commit, promoted_commit_id=merge.promoted, **more)
        api("actions/workflows/check-promote.yaml/dispatches", dict(ref="main", inputs=inputs),
            repository=env["CONTROL_PLANE"], token=env["CONTROL_PLANE_TOKEN"])

    if not env.get("CONTROL_PLANE_TOKEN"):
        raise Failed("The secret is not set.")
    try:
        dispatch(health_state=state, health_description=description)
    except Failed as error:
        if "Unexpected inputs" not in str(error):
            raise
        # That workflow promotes whatever it is told about, so tell it only of a pass.
        say("warning", "The control plane's check-promote.yaml cannot show health. Run kalypso-bootstrap upgrade.")
        if state == "success":
            dispatch()

def publish(merge, own, state, description):
    """Notifies first: the control plane ignores a repeat, but a lost pass would stall the chain."""
    description = one_line(description)
    if GATE in own and (own[GATE]["state"], own[GATE]["description"]) == (state, description):
        return
    try:
        notify(merge, state, description)
    except Failed as error:
        record(merge, GATE, "error", f"Could not notify the control plane with CONTROL_PLANE_TOKEN: {description}")
        raise Failed(f"Could not notify {env['CONTROL_PLANE']}. Check that the secret CONTROL_PLANE_TOKEN is set, "
                     f"has not expired and may write its Actions, then re-run this job. {error}")
    record(merge, GATE, state, description)

def require_promoted(merge):
    if not re.fullmatch("[0-9a-f]{40}", merge.promoted):
        raise Failed(f"{TRACKING} does not hold a full commit id.")
    if not any(
        pull["merged_at"] and pull["base"]["ref"] == ENVIRONMENT and label["name"] == "promoted"
        for pull in api(f"commits/{merge.commit}/pulls") for label in pull["labels"]
    ):
        raise Failed(f"No merged pull request labelled promoted is behind {merge.commit}. To promote it, add the label and run again.")

def supersede(merge, later):
    """A gate that has failed keeps its cause."""
    own = statuses(merge.commit) if merge else {}
    if own.get(GATE, {}).get("state") == "pending":
        publish(merge, own, "error", f"Superseded by {later.promoted[:7]} before it was healthy")

def read_members():
    """Each member's time-out in minutes. Raises ValueError with the name of a damaged variable."""
    members = {}
    for variable, text in sorted(REGISTRATIONS.items()):
        try:
            value = json.loads(text)
            environments, minutes = value["environments"], value["healthTimeoutMinutes"]
            assert isinstance(environments, list) and all(isinstance(name, str) for name in environments)
            assert type(minutes) in (int, float) and 0 <= minutes < float("inf")
        except (ValueError, TypeError, KeyError, AssertionError):
            raise ValueError(variable) from None
        if ENVIRONMENT in environments:
            members[variable[len(PREFIX):].lower().replace("_", "-")] = minutes
    return members

def explain(member, commit, report, beside):
    folder = json.loads(REGISTRATIONS[PREFIX + member.upper().replace("-", "_")]).get("clusterType")
    if report["description"] == "artifact failed" and folder and folder not in git("ls-tree", "--name-only", commit).splitlines():
        return f"the branch has no folder {folder}. Add that cluster type to {ENVIRONMENT}"
    # A cause never turns green, so only the newest counts, and only for a failed health check.
    prefix = f"kalypso/cause/{member}/{ENVIRONMENT}: "
    causes = [(status["id"], context[len(prefix):]) for context, status in beside.items() if context.startswith(prefix)]
    reason = report["description"] or report["state"]
    return f"{reason}: {max(causes)[1]}" if causes and reason == "health check failed" else reason

def judge(merge, own):
    """The gate's state and description."""
    if OVERRIDE in own:
        return "success", own[OVERRIDE]["description"]
    try:
        members = read_members()
    except ValueError as variable:
        return "failure", f"The variable {variable} is not a member's registration"
    if not members:
        return "success", "Merged; health was not checked, because there are no members"

    # A member may skip commits, so its report on the newest one decides.
    unheard, failed, waiting = set(members), {}, set()
    for commit in git("rev-list", "--first-parent", f"{merge.commit}..{BRANCH}").split() + [merge.commit]:
        found = own if commit == merge.commit else statuses(commit)
        for member in list(unheard):
            report = found.get(f"kalypso/member/{member}/{ENVIRONMENT}")
            if not report:
                continue
            unheard.remove(member)
            if report["state"] in ("failure", "error"):
                failed[member] = explain(member, commit, report, found)
            elif (report["state"], report["description"]) != ("success", "reconciliation succeeded"):
                waiting.add(member)
        if not unheard:
            break

    def name(some):
        return min(some) + (f" and {len(some) - 1} more" if len(some) > 1 else "")

    count = f"{len(members)} member" + ("s" if len(members) > 1 else "")
    late, minutes = waiting | unheard, max(members.values())
    if failed:
        return "failure", f"{name(failed)}: {failed[min(failed)]}"
    if not late:
        return "success", f"Healthy on {count}"
    if time.time() >= merge.time + minutes * 60:
        return "failure", f"{name(late)}: no healthy report within {minutes:g} min of the merge"
    return "pending", f"Merged; waiting for health on {count}"

def gate(merge, own):
    require_promoted(merge)
    if GATE not in own:
        supersede(merge_before(f"{merge.commit}^"), merge)
    started, counted, lacks_cause = time.time(), requests - 1, False
    for look in itertools.count():
        state, description = judge(merge, own)
        # The cause is a second report, which may be a moment behind, so look once more.
        lacks_cause = description.endswith(": health check failed") and not lacks_cause
        # The member that is late may have been removed since this run began.
        timed_out = description.endswith("of the merge") and state == "failure" and look > 0
        if timed_out or (state == "pending" and time.time() - started > RUN_SECONDS):
            say("notice", "A new run takes over, to read the members again.")
            return start_gate()
        if not lacks_cause:
            publish(merge, own, state, description)
            if state == "failure":
                raise Failed(f"{description}. A healthy report resumes the promotion, and so does a run with override.")
            if state == "success":
                return say("notice", description)
        # Slows to one request in 20 seconds, since all environments share the token's limit.
        time.sleep(2 if lacks_cause else min(RUN_SECONDS, min(20, 0.5 * 1.5**look) * (requests - counted)))
        counted = requests
        git("fetch", "--quiet", "origin", f"+{BRANCH}:{BRANCH}")
        newest = merge_before(BRANCH)
        if newest != merge:
            say("notice", f"{ENVIRONMENT} has merged another commit, so {merge.promoted} goes no further.")
            return supersede(merge, newest or merge)
        own = statuses(merge.commit)

def override(merge):
    if not env["OVERRIDE"].strip():
        raise Failed("override must give a reason.")
    if not merge.promoted.startswith(env.get("EXPECTED", "")):
        raise Failed(f"{ENVIRONMENT} now has {merge.promoted[:40]}, which is not promoted_commit_id. Nothing was overridden.")
    require_promoted(merge)
    record(merge, OVERRIDE, "success", f"Overridden by {env['ACTOR']}: {env['OVERRIDE']}")
    start_gate()

def main():
    if not re.fullmatch("[a-z0-9]{1,63}", ENVIRONMENT) or ENVIRONMENT == "main":
        raise Failed("environment must be lowercase letters and digits, and not main.")
    # A large fleet reports all the time. Meanwhile GitHub keeps only one more run for this commit.
    if REPORT and len(REGISTRATIONS) > 20:
        time.sleep(len(REGISTRATIONS) / 2)
    clone()
    merge = merge_before(BRANCH)
    if not merge:
        return say("notice", f"Nothing has been promoted to {ENVIRONMENT} yet.")
    own = statuses(merge.commit)
    if own.get(GATE, {}).get("state") == "success":
        print(f"{merge.commit} has already passed the gate.")
    elif REPORT:
        # A merge that never came to the gate was not labelled, or went on without it.
        if GATE in own:
            start_gate()
    elif env.get("OVERRIDE"):
        override(merge)
    else:
        gate(merge, own)

try:
    main()
except Failed as error:
    say("error", str(error))
    sys.exit(1)
