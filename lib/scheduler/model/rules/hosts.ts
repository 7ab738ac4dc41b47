/** Flux presents a source's token to whichever host the source names, over plain HTTP too. */
import { SCHEDULER_SECRET } from '../../../../constructs/layout.js';
import { error, type Finding, type Place } from '../finding.js';
import { isOnGitHub, urlFix } from '../read/addresses.js';
import { isRecord } from '../read/documents.js';
import { type Manifest, validOfKind } from '../read/manifest.js';

export const HOST_RULE = 'repository-host';

export function checkHosts(manifests: readonly Manifest[]): Finding[] {
  const check = ({ title, placeOf }: Manifest, url: string, ...field: string[]): Finding[] =>
    isOnGitHub(url)
      ? []
      : [offGitHub(placeOf('spec', ...field), title, "the scheduler's token", urlFix(url))];
  return [
    // The scheduler makes a source with its own token for each object of these three kinds.
    ...validOfKind(manifests, 'Environment').flatMap((one) =>
      check(one, one.spec.controlPlane.repo, 'controlPlane', 'repo'),
    ),
    ...validOfKind(manifests, 'WorkloadRegistration').flatMap((one) =>
      check(one, one.spec.workload.repo, 'workload', 'repo'),
    ),
    ...validOfKind(manifests, 'BaseRepo').flatMap((one) => check(one, one.spec.repo, 'repo')),
    ...manifests.flatMap(({ whole, title, placeOf }) =>
      checkFluxSource(whole, title, placeOf('spec', 'url')),
    ),
  ];
}

/** For any object, written or rendered. Only a source of Flux that names our Secret is at fault. */
export function checkFluxSource(object: unknown, subject: string, place: Place): Finding[] {
  const { apiVersion, spec } = isRecord(object) ? object : {};
  const { url, secretRef } = isRecord(spec) ? spec : {};
  if (typeof apiVersion !== 'string' || !apiVersion.startsWith('source.toolkit.fluxcd.io/'))
    return [];
  if (!isRecord(secretRef) || secretRef.name !== SCHEDULER_SECRET) return [];
  if (typeof url !== 'string' || isOnGitHub(url)) return [];
  const fix = `Name ${SCHEDULER_SECRET} only in sources on https://github.com/.`;
  return [offGitHub(place, subject, `the token in ${SCHEDULER_SECRET}`, fix)];
}

/** Never repeats the address, which may hold a credential. */
function offGitHub(place: Place, subject: string, token: string, fix: string): Finding {
  const message = `${subject} has an address that does not start with https://github.com/. Flux would send ${token} to any host that it names, over plain HTTP too.`;
  return error(HOST_RULE, place, message, fix);
}
