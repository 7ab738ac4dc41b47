/** The images that a target's manifests run, and what in them can change although the commit stays. */
import { FLUX_GROUP } from '../../services/kubernetes/kinds.js';
import { isRecord } from '../../scheduler/model/read/documents.js';
import type { Manifest } from '../../scheduler/model/read/manifest.js';
import { mapsIn } from '../../scheduler/model/read/nested.js';
import type { Sync } from '../../scheduler/model/read/sync.js';

const EXACT_VERSION = /^v?\d+\.\d+\.\d+([-+][\w.+-]+)?$/;

/** Finds `image` as a container's string, and as the `repository` and `tag` of Helm values. */
export function imagesIn(sync: Sync | undefined): string[] {
  const maps = [...mapsIn(...(sync?.manifests ?? []).map(({ whole }) => whole))];
  const images = maps.flatMap(({ image }) => {
    if (typeof image === 'string') return image;
    const { repository, tag } = isRecord(image) ? image : {};
    return typeof repository === 'string' && typeof tag === 'string' ? `${repository}:${tag}` : [];
  });
  return [...new Set(images)].sort();
}

/** Whether the tag is meant to be pushed again, as one without a digit is: `latest`, `stable`. */
function isFloatingTag(image: string): boolean {
  const tag = /:([^/:]+)$/.exec(image)?.[1] ?? 'latest';
  return !image.includes('@') && (!/\d/.test(tag) || /\blatest\b/.test(tag));
}

function followsUpstream({ whole }: Manifest): boolean {
  const { apiVersion, kind, spec } = isRecord(whole) ? whole : {};
  if (!String(apiVersion).includes(`.${FLUX_GROUP}/`) || !isRecord(spec)) return false;
  const ref = isRecord(spec.ref) ? spec.ref : {};
  const isExact = (value: unknown): boolean =>
    typeof value === 'string' && EXACT_VERSION.test(value);
  if (kind === 'GitRepository' || kind === 'OCIRepository')
    return !ref.commit && !ref.digest && !isExact(ref.semver ?? ref.tag);
  const chart = isRecord(spec.chart) && isRecord(spec.chart.spec) ? spec.chart.spec : undefined;
  // A chart from a Git repository has that repository's version.
  const isListed = isRecord(chart?.sourceRef) && chart.sourceRef.kind === 'HelmRepository';
  return isListed && !isExact(chart.version);
}

export function unpinnedIn(sync: Sync | undefined): string[] {
  return [
    ...imagesIn(sync)
      .filter(isFloatingTag)
      .map((image) => `the image ${image}`),
    ...(sync?.manifests ?? []).filter(followsUpstream).map(({ title }) => `what ${title} fetches`),
    ...(sync?.remote ?? []).map((path) => `the remote base ${path}`),
  ];
}
