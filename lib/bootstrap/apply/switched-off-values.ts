/** What a plan switches off inside the values of a Helm release, where Terraform sees only an update. */
import semver from 'semver';
import { MARK_HELM_VALUE } from '../../../constructs/marks.js';
import { ADDRESS } from '../../../constructs/terraform/state-addresses.js';
import type { ResourceChange } from '../../services/terraform/shown-plan.js';
import type { Attributes } from '../../services/terraform/state.js';

/** Only these values are compared. For others, `false` can mean more protection and not less. */
const FLUX_CONTROLLERS = {
  notificationController: "Flux's notification-controller, which sends the health reports",
  helmController: "Flux's helm-controller, which syncs HelmReleases",
};
const REPLICAS = 'controllerManager.replicas';
const IMAGE_TAG = 'controllerManager.manager.image.tag';
/** The scheduler's values that do not come from `scheduler.values`. */
const OWN_VALUES = [MARK_HELM_VALUE, 'ghRepoToken'];

export function offInValues(change: ResourceChange): string[] {
  const { address, before, after } = change;
  if (address === ADDRESS.flux) return offInFluxRelease(change);
  if (address !== ADDRESS.scheduler) return [];
  return [
    ...olderVersion('the scheduler', before?.version, after?.version),
    ...offInScheduler(valuesOf(before), valuesOf(after)),
  ];
}

export function offInFluxRelease({ before, after }: ResourceChange): string[] {
  return [
    ...olderVersion('Flux', before?.version, after?.version),
    ...offInFlux(valuesOf(before), valuesOf(after)),
  ];
}

export function olderVersion(subject: string, was: unknown, is: unknown): string[] {
  const [from, to] = [was, is].map(
    (version) =>
      /^v?\d+(\.|$)/.test(String(version)) &&
      semver.coerce(String(version), { includePrerelease: true }),
  );
  return from && to && semver.lt(to, from)
    ? [`what ${subject} has gained since ${String(is)}: it goes back from ${String(was)}`]
    : [];
}

function offInFlux(was: Attributes, is: Attributes): string[] {
  const isOn = (values: Attributes, key: string): boolean =>
    leavesOf(values).get(`${key}.create`) === true;
  return Object.entries(FLUX_CONTROLLERS)
    .filter(([key]) => isOn(was, key) && !isOn(is, key))
    .map(([, words]) => words);
}

/** Shows no value except the image's version, because the others may hold a user's secret. */
function offInScheduler(was: Attributes, is: Attributes): string[] {
  const [before, after] = [leavesOf(was), leavesOf(is)];
  const isStopped = (leaves: Map<string, unknown>): boolean => Number(leaves.get(REPLICAS)) === 0;
  const lost = [...before].filter(([path, value]) => {
    if (OWN_VALUES.includes(path) || (path === REPLICAS && isStopped(before))) return false;
    const now = after.get(path);
    return Array.isArray(value) && Array.isArray(now)
      ? now.length < value.length
      : !after.has(path);
  });
  return [
    ...(isStopped(after) && !isStopped(before) ? ['the scheduler, which gets no replica'] : []),
    ...olderVersion("the scheduler's image", before.get(IMAGE_TAG), after.get(IMAGE_TAG)),
    ...lost.map(([path]) => `the scheduler's Helm value ${path}, or a part of it`),
  ];
}

/** A release that is being imported has its values only as Helm reports them. */
export function valuesOf(release: Attributes | null | undefined): Attributes {
  const [given] = [release?.values].flat();
  const json: unknown = given ?? (release?.metadata as Attributes | null | undefined)?.values;
  try {
    return Object(JSON.parse(String(json))) as Attributes;
  } catch {
    return {};
  }
}

/** Each value by its dotted path. Helm takes `null` for a value that is not set. */
function leavesOf(values: object, prefix = ''): Map<string, unknown> {
  return new Map(
    Object.entries(values).flatMap(([key, value]: [string, unknown]): [string, unknown][] => {
      if (value === null) return [];
      return typeof value === 'object' && !Array.isArray(value)
        ? [...leavesOf(value, `${prefix}${key}.`)]
        : [[prefix + key, value]];
    }),
  );
}
