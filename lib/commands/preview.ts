import path from 'node:path';
import { nearest } from '../base/nearest.js';
import type { DeclaredEnvironment } from '../scheduler/model/control-plane.js';
import { previewEnvironment } from '../scheduler/model/preview/environment.js';
import { writePreview } from '../scheduler/sources/write-preview.js';
import { refuse } from '../base/errors.js';
import { readControlPlane, type SourceOptions } from '../scheduler/sources/open.js';
import type { Invocation } from '../base/invocation.js';
import { type PreviewResult, verdictOn } from '../scheduler/results.js';

export interface PreviewOptions extends SourceOptions {
  /** Only this environment. */
  readonly env?: string;
  /** Only this workload, with the reasons for its placement and its values. */
  readonly workload?: string;
  /** Where to write the files, each as `<environment>/<cluster type>/...`. */
  readonly out?: string;
}

export async function preview(
  invocation: Invocation<PreviewOptions>,
  argument: string,
): Promise<PreviewResult> {
  const { env: only, workload, out } = invocation.options;
  const { findings, environments } = await readControlPlane(invocation, argument, {
    only,
    readsTargets: 'changed',
  });
  if (workload) requireWorkload(workload, environments);
  const previews = await Promise.all(environments.map((one) => previewEnvironment(one, workload)));
  if (out) {
    const files = environments.map(
      ({ name, outcome }) =>
        [name, outcome().isBlocked ? undefined : outcome().schedule.files] as const,
    );
    const { cwd } = invocation;
    writePreview(path.resolve(cwd, out), path.resolve(cwd, argument), new Map(files));
  }
  return { ...verdictOn(findings), environments: previews };
}

/** A workload may be in a source that could not be read, so only a complete model can lack it. */
function requireWorkload(name: string, environments: readonly DeclaredEnvironment[]): void {
  const outcomes = environments.map(({ outcome }) => outcome());
  const names = outcomes
    .flatMap(({ schedule }) => [...schedule.targets, ...schedule.elsewhere])
    .map(({ workload }) => workload);
  const mayBeUnread = outcomes.some(({ sources }) => sources.some(({ unknown }) => unknown));
  if (names.includes(name) || mayBeUnread || outcomes.length === 0) return;
  const other = nearest(name, names);
  refuse(
    'USAGE',
    `No target belongs to a workload named ${name}.`,
    other ? `The nearest is ${other}.` : 'Add it first, with "kalypso-bootstrap workload add".',
  );
}
