import { describe, expect, test } from '@jest/globals';
import fc from 'fast-check';
import * as names from '../../constructs/names.js';

const SEEDED = { seed: 1, numRuns: 200 };

const RULES = {
  installation: [names.installationNameProblem, ['kalypso', 'a-1'], ['..', 'a/b', 'A', '1a', 'a-']],
  cluster: [names.clusterNameProblem, ['A_b-1', 'a'.repeat(63)], ['a_', 'a.b', 'a'.repeat(64)]],
  group: [names.resourceGroupProblem, ['a.(b)_-', 'a'.repeat(90)], ['a.', 'a b', 'a'.repeat(91)]],
  namespace: [names.namespaceProblem, ['kalypso-system'], ['A', 'a_b', '-a', 'a'.repeat(64)]],
  environment: [
    names.environmentNameProblem,
    ['dev', '2024', 'a'.repeat(20)],
    ['main', 'default', 'kalypso', 'deployment', 'kube-system', 'dev\n', 'a'.repeat(21)],
  ],
  'cluster type': [names.clusterTypeProblem, ['edge'], ['Edge', 'kalypso-promotion']],
  repository: [names.repositoryNameProblem, ['.github', 'A_b.c'], ['.', '..', 'a.git', 'a/b']],
  owner: [names.ownerProblem, ['Acme', 'mona_corp'], ['-a', 'a.b', '@a', 'a'.repeat(40)]],
} as const;

describe.each(Object.entries(RULES))('%s names', (_, [problemWith, good, bad]) => {
  test('are accepted or refused', () => {
    expect(good.filter((name) => problemWith(name))).toEqual([]);
    expect(['', ...bad].filter((name) => !problemWith(name))).toEqual([]);
  });

  test('that are suggested work', () => {
    const suggestionWorks = (name: string) => {
      const suggestion = / Try "([^"]*)"\.$/.exec(problemWith(name) ?? '')?.[1];
      return suggestion === undefined || problemWith(suggestion) === undefined;
    };
    fc.assert(fc.property(fc.string({ maxLength: 120, size: 'max' }), suggestionWorks), SEEDED);
  });
});

test.each([
  ['pre-prod', 'preprod'],
  ['Dev', 'dev'],
  ['main', 'mainenv'],
])('the environment %s is refused in favour of %s', (name, suggestion) => {
  expect(names.environmentNameProblem(name)).toMatch(new RegExp(`^"${name}".*"${suggestion}"`));
});

test('every installation name gives valid default names', () => {
  const installation = fc.stringMatching(/^[a-z][a-z0-9-]{0,18}[a-z0-9]$/, { size: 'max' });
  fc.assert(
    fc.property(installation, (name) => {
      const problem =
        names.installationNameProblem(name) ??
        names.clusterNameProblem(`${name}-cluster`) ??
        names.resourceGroupProblem(`${name}-rg`) ??
        names.repositoryNameProblem(`${name}-control-plane`) ??
        names.nodeResourceGroupProblem(`${name}-rg`, `${name}-cluster`, 'australiasoutheast');
      expect(problem).toBeUndefined();
    }),
    SEEDED,
  );
});

test('every cluster name gives a valid DNS prefix', () => {
  const cluster = fc.stringMatching(/^[a-zA-Z0-9][ab_-]{0,61}[a-z0-9]$/, { size: 'max' });
  const prefix = /^[a-z0-9]([a-z0-9-]{0,52}[a-z0-9])?$/i;
  fc.assert(
    fc.property(cluster, (name) => prefix.test(names.dnsPrefixFor(name))),
    SEEDED,
  );
});

test('the node resource group may have 80 characters', () => {
  expect(names.nodeResourceGroupProblem('g'.repeat(34), 'c'.repeat(34), 'westus2')).toBeUndefined();
  expect(names.nodeResourceGroupProblem('g'.repeat(35), 'c'.repeat(34), 'westus2')).toMatch('by 1');
});

test('managed chart values are refused by key alone', () => {
  const problem = names.helmValuesProblem({ ghRepoToken: 'planted', nameOverride: 'x' });
  expect(problem).toMatch(/ghRepoToken.*nameOverride/);
  expect(problem).not.toMatch('planted');
  expect(names.helmValuesProblem({ nested: { nameOverride: 'x' } })).toBeUndefined();
});
