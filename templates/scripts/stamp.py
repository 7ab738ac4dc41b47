"""The files with which Flux and the scheduler prove that they have rendered a commit.

The scheduler takes a pull request's commit id from the pin, whether or not Flux has applied that
commit. So the pin comes with a request, and the health gate waits for a stamp with the same text.
"""

import hashlib
import json
from dataclasses import dataclass
from typing import Any

import yaml

STAMP_FILE = "promotion/stamp/stamp.yaml"

PROMOTION = """\
# Rewritten by the cd workflow on main, with each pin. The scheduler copies this package into its
# pull requests, where it asks the health gate to wait for the stamp.
apiVersion: scheduler.kalypso.io/v1alpha1
kind: AssignmentPackage
metadata:
  name: kalypso-promotion-{digest}
  labels: {{ cluster-type: kalypso-promotion, deployment-target: requested }}
  annotations:
    kalypso.io/promotion: "{commit} to {environment}, next={next}"
    kalypso.io/environments: {declared}
spec:
  reconcilerManifests: ["# {text}\\n"]
  namespaceManifests: ["# {text}\\n"]
---
# Once Flux has applied the commit and its registrations, gives the scheduler one more assignment.
# The scheduler works in order, so when it begins on that one, it has rendered all the others.
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata:
  name: kalypso-probe
spec:
  interval: 24h
  retryInterval: 5s
  timeout: 30s
  sourceRef: {{ kind: GitRepository, name: "{environment}", namespace: flux-system }}
  path: ./promotion/probe
  prune: true
  postBuild:
    substitute: {{ NAME: kalypso-probe-{id}, ENVIRONMENT: "'{environment}'", CLUSTER_TYPES: sha256-{cluster_types} }}
  healthCheckExprs:
    - apiVersion: scheduler.kalypso.io/v1alpha1
      kind: Assignment
      current: has(status.conditions)
{waits}---
# Then applies the stamp, which makes the scheduler open the pull request that can pass.
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata:
  name: kalypso-stamp
spec:
  interval: 15s
  retryInterval: 5s
  timeout: 30s
  sourceRef: {{ kind: GitRepository, name: "{environment}", namespace: flux-system }}
  path: ./promotion/stamp
  targetNamespace: "{environment}"
  prune: true
  postBuild:
    substitute: {{ NAME: kalypso-stamp-{id}, TEXT: "{text}" }}
    substituteFrom: [{{ kind: Secret, name: kalypso-stamp, optional: true }}]
  dependsOn:
    - name: kalypso-probe
      readyExpr: >-
        dep.spec.postBuild.substitute.NAME == 'kalypso-probe-{id}' &&
        has(dep.status.lastAppliedRevision) && dep.status.observedGeneration == dep.metadata.generation &&
        dep.status.conditions.exists(c, c.type == 'Ready' && c.status == 'True' && c.observedGeneration == dep.metadata.generation)
"""

# Their values come from promotion.yaml, because Flux may read these files before it has applied that one.
FIXED_FILES = {
    "promotion/kustomization.yaml": """\
# Written by the cd workflow on main. Hides this folder from the branch's own sync: promotion.yaml applies it.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: []
""",
    "promotion/probe/probe.yaml": """\
# The scheduler ignores an edit of a ClusterType, but renders everything again when any ConfigMap changes.
apiVersion: v1
kind: ConfigMap
metadata:
  name: kalypso-cluster-types
  namespace: ${ENVIRONMENT}
data: { digest: "${CLUSTER_TYPES}" }
---
# Outside the environment's namespace, where a policy could select these. The scheduler cannot finish
# an assignment there. It would try again every three seconds, but after an error it backs off.
apiVersion: scheduler.kalypso.io/v1alpha1
kind: ClusterType
metadata:
  name: ${NAME}
  namespace: flux-system
  labels: { probe: "${NAME}" }
spec: { reconciler: absent-on-purpose, namespaceService: absent-on-purpose, configType: absent-on-purpose }
---
apiVersion: scheduler.kalypso.io/v1alpha1
kind: DeploymentTarget
metadata:
  name: ${NAME}
  namespace: flux-system
  labels: { probe: "${NAME}", workload: probe }
spec: { environment: flux-system, manifests: { path: . } }
---
apiVersion: scheduler.kalypso.io/v1alpha1
kind: SchedulingPolicy
metadata:
  name: ${NAME}
  namespace: flux-system
spec:
  deploymentTargetSelector: { labelSelector: { matchLabels: { probe: "${NAME}" } } }
  clusterTypeSelector: { labelSelector: { matchLabels: { probe: "${NAME}" } } }
""",
    STAMP_FILE: """\
apiVersion: scheduler.kalypso.io/v1alpha1
kind: AssignmentPackage
metadata:
  name: ${NAME}
  labels: { cluster-type: kalypso-promotion, deployment-target: rendered }
spec:
  reconcilerManifests: ["# ${TEXT}\\n"]
  namespaceManifests: ["# ${TEXT}\\n"]
---
# The scheduler can forget a pull request that it was about to open. A change of this policy, which
# selects nothing, reminds it. The change comes one interval after the stamp, by way of the Secret.
apiVersion: scheduler.kalypso.io/v1alpha1
kind: SchedulingPolicy
metadata:
  name: kalypso-stamp
  annotations: { kalypso.io/applied: "${APPLIED:=none}" }
spec:
  deploymentTargetSelector: { labelSelector: { matchLabels: { probe: none } }, workspace: kalypso-stamp }
  clusterTypeSelector: { labelSelector: { matchLabels: { probe: none } } }
---
# Not a ConfigMap, whose change would make the scheduler render everything again.
apiVersion: v1
kind: Secret
metadata:
  name: kalypso-stamp
stringData: { APPLIED: "${NAME}" }
""",
}


@dataclass(frozen=True, order=True)
class Registration:
    name: str
    repo: str
    branch: str
    path: str


@dataclass(frozen=True)
class Promotion:
    # Differs for each run, so that a stamp from before a rollback proves nothing.
    id: str
    commit: str
    environment: str
    next: str
    # The names in .environments/, by which check-promote.yaml knows that `next` still holds.
    declared: str


def waits_of(promotion: Promotion, registrations: list[Registration]) -> str:
    environment, probe = promotion.environment, f"kalypso-probe-{promotion.id}"

    def in_flux_system(name: str, **more: str) -> dict[str, str]:
        return {"name": name, "namespace": "flux-system", **more}

    def literal(text: str) -> str:
        return json.dumps(text, ensure_ascii=False)

    # This does not test Ready, which is Unknown for a moment at every interval.
    applied = "has(dep.status.lastAppliedRevision) && dep.status.observedGeneration == dep.metadata.generation"
    applied += " && dep.status.lastAppliedRevision == dep.status.lastAttemptedRevision && dep.status.lastAppliedRevision"
    # A new environment's branch starts as a copy of another's.
    pinned = f"self.metadata.namespace == '{environment}' && {applied}.endsWith('{promotion.commit}')"
    syncs = [in_flux_system(f"{environment}-main", readyExpr=pinned)]
    checks = [in_flux_system(f"probe-{probe}-{probe}", apiVersion="scheduler.kalypso.io/v1alpha1", kind="Assignment")]
    for one in registrations:
        read = f"{applied}.startsWith({literal(one.branch + '@')}) && dep.spec.path == {literal(one.path)}"
        syncs.append(in_flux_system(f"{environment}-{one.name}", readyExpr=read))
        # A sync stays Ready on what its source fetched last.
        checks.append(in_flux_system(f"{environment}-{one.name}", apiVersion="source.toolkit.fluxcd.io/v1", kind="GitRepository"))
    return yaml.safe_dump({"spec": {"healthChecks": checks, "dependsOn": syncs}}, sort_keys=False, width=1000).removeprefix("spec:\n")


def digest_of(value: object) -> str:
    return hashlib.sha256(repr(value).encode()).hexdigest()[:8]


def promotion_files(promotion: Promotion, objects: list[Any]) -> dict[str, str]:
    """`objects` are those that Flux applies from the commit."""
    registrations = sorted(
        Registration(item["metadata"]["name"], *(item["spec"]["workload"][key] for key in ("repo", "branch", "path")))
        for item in objects
        if item["kind"] == "WorkloadRegistration"
    )
    text = PROMOTION.format(
        **vars(promotion) | {"declared": json.dumps(promotion.declared)},
        text=f"{promotion.commit} to {promotion.environment}, promotion {promotion.id}",
        waits=waits_of(promotion, registrations),
        # A new name wakes the scheduler. So a registration that cannot be read still leads to a pull request, and to a failed gate.
        digest=digest_of(registrations),
        cluster_types=digest_of([item for item in objects if item["kind"] == "ClusterType"]),
    )
    return {"promotion.yaml": text, **FIXED_FILES}
