import { renderFile } from '../../constructs/templates.js';
import { renderFolder } from '../render-folder.js';
import type { RepositorySetup } from '../lab/github/controls.js';
import type { Lab } from '../lab/lab.js';

export const THEIR_CONTROL_PLANE = 'lab-org/platform';
export const THEIR_GITOPS = 'lab-user/deployments';

/** A team's own control plane, with a `dev` environment that writes to `gitops`. */
export async function arrangeControlPlane(
  lab: Lab,
  {
    name = THEIR_CONTROL_PLANE,
    gitops = THEIR_GITOPS,
    ...setup
  }: Partial<RepositorySetup> & { gitops?: string } = {},
) {
  const values = { controlPlane: name, gitops, environment: 'dev' };
  const main = {
    ...renderFolder('control-plane/main', values),
    '.environments/dev.yaml': renderFile('control-plane/declaration.yaml', values),
    'README.md': 'Our platform\n',
  };
  await lab.setRepository({
    name,
    branches: { main, 'kalypso/sample': renderFolder('control-plane/sample', values) },
  });
  const commit = (await lab.snapshot()).github[name]!.refs['refs/heads/main']!;
  const dev = {
    ...renderFolder('control-plane/seed', { ...values, commit }),
    ...renderFolder('control-plane/environment', values),
  };
  await lab.setRepository({ name, branches: { dev } });
  await lab.setRepository({ name, ...setup });
}

/** A team's own GitOps repository, whose `dev` branch holds the scheduler's earlier work. */
export async function arrangeGitOps(
  lab: Lab,
  {
    name = THEIR_GITOPS,
    controlPlane = THEIR_CONTROL_PLANE,
    ...setup
  }: Partial<RepositorySetup> & { controlPlane?: string } = {},
) {
  const values = { controlPlane, gitops: name, environment: 'dev' };
  const dev = { ...renderFolder('gitops/environment', values), 'default/README.md': 'Generated\n' };
  await lab.setRepository({
    name,
    branches: { main: { 'README.md': 'Our deployments\n', 'docs/runbook.md': 'Ours\n' }, dev },
  });
  await lab.setRepository({ name, ...setup });
}
