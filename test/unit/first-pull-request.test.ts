import { expect, test } from '@jest/globals';
import { awaitPullRequest, View } from '../../lib/health/index.js';

const repositories = {
  controlPlane: { owner: 'acme', name: 'plane' },
  gitops: { owner: 'acme', name: 'gitops' },
};
const config: any = { scheduler: { namespace: 'kalypso' } };

const ready = (...more: string[]) => ({
  metadata: { name: 'one', namespace: 'dev' },
  spec: { branch: 'dev' },
  status: { conditions: ['Ready', ...more].map((type) => ({ type, status: 'True' })) },
});

test('up does not announce a pull request that the scheduler is about to replace', async () => {
  // The assignments are ready at the first look, but the scheduler has yet to notice them.
  const looks = [
    { target: ready(), url: 'pull/1' },
    { target: ready('ReadyToPR'), url: 'pull/1' },
    { target: ready(), url: 'pull/3' },
  ];
  let now = looks[0]!;
  const cluster: any = {
    async list([, plural]: string[]) {
      if (plural !== 'gitopsrepoes') return plural === 'workloadregistrations' ? [] : [ready()];
      now = looks.shift() ?? now;
      return [now.target];
    },
  };
  const github: any = {
    pulls: {},
    paginate: async () => [{ html_url: now.url, head: { ref: 'deployment/1' } }],
  };

  const view = new View(cluster, github, repositories);
  const step = await awaitPullRequest(view, config, 'dev', new AbortController().signal);

  expect(step?.url).toBe('pull/3');
});
