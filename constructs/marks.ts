/** Where the runner's random mark goes on each kind of resource. See `docs/ownership.md`. */
import { createHash } from 'node:crypto';

export const MARK_TAG = 'kalypso-bootstrap-mark';
export const MARK_LABEL = 'kalypso-bootstrap/mark';
export const MARK_HELM_VALUE = 'kalypsoBootstrapMark';

/** The homepage is the one field of a new repository that does not also end up in its README. */
export function markedHomepage(mark: string): string {
  return `https://github.com/microsoft/kalypso-scheduler#${mark}`;
}

export function markInHomepage(homepage: unknown): string {
  return String(homepage).replace(/.*#/, '');
}

export function markTrailer(mark: string): string {
  return `Kalypso-Bootstrap-Mark: ${mark}`;
}

/** The label includes the name, so that a copy of a namespace under another name is not marked. */
export function namespaceMark(mark: string, namespace: string): string {
  return createHash('sha256').update(`${mark}/${namespace}`).digest('hex').slice(0, 32);
}
