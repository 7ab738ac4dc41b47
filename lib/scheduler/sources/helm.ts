import path from 'node:path';
import type { Helm } from '../model/read/chart.js';
import { runTool } from './run-tool.js';

/** An older Helm lacks a flag, which says nothing about the chart. */
const HELM_ERROR = /(?:^|\n)Error: (?!unknown flag)(.*?)(?:\s+Use --debug flag.*)?$/s;
/** Some builds of Helm assume 1.20, which most charts refuse. */
const KUBERNETES_VERSION = '1.33.0';
const OWN_FILES = ['HELM_CACHE_HOME', 'HELM_CONFIG_HOME', 'HELM_DATA_HOME', 'KUBECONFIG'];

/** `helm template`. It gets no credentials, plugins or cluster, and fetches nothing. */
export function helmTemplate({ PATH, HOME }: NodeJS.ProcessEnv, signal?: AbortSignal): Helm {
  return ({ files, values }, { name, namespace }) =>
    runTool({
      program: 'helm',
      files: [
        ...[...files].map(([file, content]) => [`chart/${file}`, content] as const),
        ...values.map((text, at) => [`values-${at}.yaml`, text] as const),
      ],
      invocation: (root) => ({
        args: [
          ...['template', '--include-crds', '--skip-tests', `--namespace=${namespace}`],
          `--kube-version=${KUBERNETES_VERSION}`,
          // A schema can refer to any file or URL, which Helm would open.
          '--skip-schema-validation',
          ...values.map((_, at) => `--values=${path.join(root, `values-${at}.yaml`)}`),
          ...['--', name, path.join(root, 'chart')],
        ],
        env: {
          PATH,
          HOME,
          ...Object.fromEntries(OWN_FILES.map((variable) => [variable, path.join(root, variable)])),
        },
      }),
      fault: HELM_ERROR,
      signal,
    });
}
