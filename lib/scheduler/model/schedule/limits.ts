import { error, type Finding, type Place } from '../finding.js';

export const MIB = 2 ** 20;

/** What one environment may cost. The template engine has its own limits for each manifest. */
export const LIMITS = {
  assignments: 100_000,
  /** Those inside registered folders. */
  nestedRegistrations: 100,
  /** The template engine's steps, for all the manifests of one assignment. */
  steps: 6_000_000,
  outputBytes: 128 * MIB,
  /** Processor time: this much to begin with, and more for each assignment that is done. */
  startMs: 10_000,
  msPerAssignment: 20,
  /** The text of one schema. Kubernetes stores no object this large. */
  schemaCharacters: 2 * MIB,
  /** For one validation against one schema. */
  schemaReferences: 100_000,
  schemaMs: 10_000,
} as const;

export const LIMIT_RULE = 'limit';

export function overLimit(place: Place, what: string, fix: string): Finding {
  return error(LIMIT_RULE, place, `The preview stopped at a limit: ${what}.`, fix);
}

/** The scheduler has no limits and follows any `$ref`, so those faults stop only the preview. */
export function stopsScheduler({ rule }: Finding): boolean {
  return rule !== LIMIT_RULE && rule !== 'config-schema-ref';
}
