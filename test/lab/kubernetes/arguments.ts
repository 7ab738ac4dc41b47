import type { KubeObject } from './client.js';

/** The container of a controller's Deployment that runs the controller. */
export function managerOf({ spec }: KubeObject) {
  const { containers } = spec.template.spec;
  return containers.find(({ name }: any) => name === 'manager') ?? containers[0];
}

function valuesOf(deployment: KubeObject, flag: string): string[] {
  const prefix = `--${flag}=`;
  const args: string[] = managerOf(deployment).args ?? [];
  return args.filter((arg) => arg.startsWith(prefix)).map((arg) => arg.slice(prefix.length));
}

/** The value of a controller's `--flag=value`. The last one wins. */
export const flagOf = (deployment: KubeObject, flag: string) => valuesOf(deployment, flag).at(-1);

export const hasFeature = (deployment: KubeObject, gate: string) =>
  valuesOf(deployment, 'feature-gates').some((gates) => gates.split(',').includes(`${gate}=true`));
