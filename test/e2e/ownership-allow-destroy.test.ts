import { beforeAll, describe, expect, test } from '@jest/globals';
import { attempt, expectExit, GITOPS, INSTALL, namespaceUid, settledWorld } from './ownership.js';
import { resourcesInState, samplesArrive, sharedLab, succeed, writeConfig } from './support.js';

/** Lets Flux be installed, and refuses the scheduler at once. */
const NO_SCHEDULER = `
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: { name: no-scheduler }
spec:
  matchConstraints:
    resourceRules:
      - { apiGroups: [apps], apiVersions: [v1], operations: [CREATE], resources: [deployments] }
  validations:
    - expression: request.namespace != 'kalypso-system'
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: { name: no-scheduler }
spec: { policyName: no-scheduler, validationActions: [Deny] }
`;

const lab = sharedLab();
/** Only this lab's cluster is used. Its context has the same name as the first lab's. */
const other = sharedLab();
const onOther = (args: string) => attempt(lab, args, { env: { KUBECONFIG: other.env.KUBECONFIG } });

beforeAll(async () => {
  await writeConfig(lab, { scheduler: { timeoutMinutes: 1 } });
  await succeed(lab, INSTALL);
  await samplesArrive(lab, 'dev');
});

describe('up, pointed at another cluster,', () => {
  test('is rolled back there after it failed with Flux installed', async () => {
    const before = [await settledWorld(lab), await other.snapshot()];
    await other.run({ input: NO_SCHEDULER })`kubectl apply --filename -`;
    const failed = await onOther('up --yes --allow-destroy');
    await other.run({ input: NO_SCHEDULER })`kubectl delete --filename -`;
    expectExit(failed, 1);
    expect((await other.run`helm list --namespace flux-system --short`).stdout).toBe('flux');
    const rollback = await onOther('rollback');

    expect((await other.run`helm list --all-namespaces --all --short`).stdout).toBe('');
    expect([await lab.snapshot(), await other.snapshot()]).toEqual(before);
    expectExit(rollback, 0);
  });

  test('installs there with --allow-destroy, and deletes nothing on the earlier one', async () => {
    const before = await settledWorld(lab);
    const outcome = await onOther('up --yes --allow-destroy');

    expect(await lab.snapshot()).toEqual(before);
    const releases = await other.run`helm list --all-namespaces --deployed --short`;
    expect(releases.stdout.split('\n')).toEqual(['flux', 'kalypso-scheduler']);
    // The other lab's Flux cannot fetch from this lab's GitHub, so only the verification fails.
    expectExit(outcome, 4, 'UNHEALTHY');
  });
});

describe('destroy', () => {
  test('goes on without a cluster that is gone only with --allow-destroy', async () => {
    expect(await namespaceUid(other, 'kalypso-system')).toBeDefined();
    // Stopping a lab deletes its kubeconfig, and a lost cluster leaves that behind.
    const { stdout: kubeconfig } = await other.run`kubectl config view --raw --output json`;
    await writeConfig(lab, JSON.parse(kubeconfig), 'lost-kubeconfig');
    await other.stop();
    const options = { env: { KUBECONFIG: `${lab.dir}/lost-kubeconfig` } };
    const before = await lab.snapshot();

    const refused = await attempt(lab, 'destroy --yes', options);
    expect(await lab.snapshot()).toEqual(before);
    expectExit(refused, 3);
    expect(refused.said).toContain('--allow-destroy');

    const outcome = await attempt(lab, 'destroy --yes --allow-destroy', options);
    const after = await lab.snapshot();
    expect(after.cluster).toEqual(before.cluster);
    expect(after.github[GITOPS]!.secrets).toEqual({});
    expectExit(outcome, 0);
    expect((await resourcesInState(lab)).map(({ type }) => type)).not.toContain('helm_release');
  });
});
