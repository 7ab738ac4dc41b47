import { expect, test } from '@jest/globals';
import { parseDocuments } from '../../../lib/scheduler/model/read/documents.js';
import { type Manifest, readManifests } from '../../../lib/scheduler/model/read/manifest.js';
import { missingConfigKeys } from '../../../lib/scheduler/model/rules/config-keys.js';

const job = (reference: string) => `apiVersion: batch/v1
kind: CronJob
metadata: { name: report }
spec: { deep: [{ env: [{ valueFrom: { configMapKeyRef: { ${reference} } } }] }] }
`;
const holding = (key: string) => `apiVersion: v1
kind: ConfigMap
metadata: { name: platform-config }
data: { ${key}: x }
`;
const NEEDS_REGION = job('name: platform-config, key: REGION');

test.each([
  ['no configuration', NEEDS_REGION, '', ['REGION']],
  ['another key', NEEDS_REGION, holding('ZONE'), ['REGION']],
  ['the key', NEEDS_REGION, holding('REGION'), []],
  ["the team's own ConfigMap", `${NEEDS_REGION}---\n${holding('REGION')}`, '', []],
  ['an optional key', job('name: platform-config, key: REGION, optional: true'), '', []],
  ['another ConfigMap', job('name: theirs, key: REGION'), '', []],
  ['a key that no ConfigMap can hold', job('name: platform-config, key: "$(id)"'), '', []],
  ['an alias to itself', `${NEEDS_REGION}loop: &loop [*loop]\n`, '', ['REGION']],
])('missing keys, with %s', (_, text, rendered, expected) => {
  const manifests = [...parseDocuments(text, {})].flatMap(readManifests) as Manifest[];
  expect(missingConfigKeys(manifests, rendered)).toEqual(expected);
});
