import { rmSync } from 'node:fs';
import path from 'node:path';
import { App } from 'cdktf';
import { KalypsoStack } from './constructs/index.js';
import { MemberStack } from './constructs/member-stack.js';
import { kubeconfigPaths } from './lib/config/kubeconfig.js';
import { loadConfig } from './lib/config/load.js';
import { missingSettings } from './lib/config/missing.js';
import { localStackProps, memberCluster, memberStackProps } from './lib/config/stack-props.js';
import { memberFiles, memberStateOf, withAccess } from './lib/config/state-location.js';
import { KalypsoError, refuse } from './lib/base/errors.js';
import { formatMessage } from './lib/cli/format.js';
import { prepareWorkingFiles, workingFiles } from './lib/config/working-files.js';

try {
  const loaded = loadConfig({ env: process.env, cwd: process.cwd() });
  const missing = missingSettings(loaded);
  if (missing.length > 0) {
    const remedy =
      'Write kalypso.yaml with `npm run bootstrap -- init`, or name one in KALYPSO_CONFIG.';
    throw new KalypsoError(missing.map((problem) => ({ ...problem, remedy })));
  }
  const { name, cluster, members } = loaded.config;
  const others = process.env.KUBE_CONFIG_PATHS;
  const usesContext = [cluster, ...members].some(({ kubeContext }) => kubeContext);
  if (usesContext && others && others !== kubeconfigPaths(process.env).join(path.delimiter)) {
    refuse(
      'KUBECONFIG_UNUSABLE',
      'Helm would follow KUBE_CONFIG_PATHS and the Kubernetes provider KUBECONFIG, so they could reach different clusters.',
      'Unset KUBE_CONFIG_PATHS, and name the files in KUBECONFIG.',
    );
  }
  prepareWorkingFiles(workingFiles(loaded.folder, name));

  const app = new App({ stackTraces: false });
  const allowDestroy = process.env.KALYPSO_ALLOW_DESTROY === '1';
  new KalypsoStack(app, name, localStackProps(loaded, process.env, allowDestroy));
  for (const member of members) {
    prepareWorkingFiles(memberFiles(loaded, member.name));
    const on = memberCluster(loaded.config, member);
    const state = withAccess(memberStateOf(loaded, member.name), cluster, process.env);
    const props = { ...localStackProps(loaded, process.env, allowDestroy, on), state };
    new MemberStack(
      app,
      `${name}-member-${member.name}`,
      memberStackProps(loaded.config, member, props),
    );
  }
  // CDKTF leaves the other format's file behind, and Terraform would read both.
  for (const { node } of app.node.children) {
    for (const file of ['cdk.tf', 'cdk.tf.json'])
      rmSync(path.join(app.outdir, 'stacks', node.id, file), { force: true });
  }
  app.synth();
} catch (error) {
  if (!(error instanceof KalypsoError)) throw error;
  for (const problem of error.problems) console.error(formatMessage({ type: 'error', ...problem }));
  process.exitCode = error.exitCode;
}
