import Sequencer from '@jest/test-sequencer';

const SLOWEST = [
  'faults',
  'ownership-members',
  'second-release-upgrade',
  'fleet',
  'consent',
  'world-parity',
  'health-gate',
  'promotion',
  'during-promotion',
  'second-release-workflows',
  'ownership-chain',
  'organization',
  'state',
  'checks',
  'day-two',
  'up',
  'environments',
  'bring',
  'ownership-aks',
  'ownership-allow-destroy',
  'ownership-ephemeral',
  'world-parity',
  'ownership-destroy',
  'first-release-upgrade',
  'first-release',
  'first-release-move',
  'sweep',
  'releases',
  'cdktf-deploy',
  'export',
  'lab-members',
  'manual',
  'proposals',
  'preview',
  'live',
  'remedies',
  'edited-secrets',
  'constructs',
  'inventory',
  'plain-terraform',
  'kubeconfig',
];

function rank({ path }) {
  const index = SLOWEST.findIndex((name) => path.endsWith(`/e2e/${name}.test.ts`));
  return index < 0 ? SLOWEST.length + Number(path.includes('/unit/')) : index;
}

/** On a new machine Jest orders by file size, and a long file that starts last sets the whole time. */
export default class SlowestFirst extends (Sequencer.default ?? Sequencer) {
  sort(tests) {
    return tests.toSorted((first, second) => rank(first) - rank(second));
  }
}
