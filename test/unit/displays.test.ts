import { afterEach, expect, jest, test } from '@jest/globals';
import type { StepStatus } from '../../lib/base/io.js';
import { type Display, jsonDisplay, liveDisplay, plainDisplay } from '../../lib/cli/displays.js';

type Step = readonly [id: string, title: string, status: StepStatus, detail?: string];

afterEach(() => void jest.restoreAllMocks());

const passing = (id: string, title: string, detail?: string): Step[] => [
  [id, title, 'running'],
  ...(detail ? [[id, title, 'running', detail] as const] : []),
  [id, title, 'done'],
];
const ROUND = [...passing('checks', 'Checks'), ...passing('plan', 'Plan')];
const UP = [
  ...ROUND,
  ...ROUND,
  ...passing('repair', 'Outside Terraform', 'create repository acme/one'),
  ...passing('repair', 'Outside Terraform', 'create repository acme/two'),
  ...ROUND,
  ...passing('member:east:checks', 'east: Checks'),
  ...passing('member:east:checks', 'east: Checks'),
  ...passing('member:east:repair', 'east: Outside Terraform', 'create namespace flux-system'),
];
const SHOWN = [
  'Checks',
  'Plan',
  'Create repository acme/one',
  'Create repository acme/two',
  'east: Checks',
  'east: Create namespace flux-system',
];

/** All that a display writes for these steps. */
function linesOf(open: () => Display, steps: readonly Step[]): string[] {
  const written: string[] = [];
  jest
    .spyOn(process.stderr, 'write')
    .mockImplementation((text) => written.push(String(text).trimEnd()) > 0);
  const display = open();
  for (const [id, title, status, detail] of steps)
    display.show({ type: 'step', id, title, status, detail, elapsedMs: 0 });
  display.settle?.();
  return written;
}

test('a log has Checks and Plan once, and each write outside Terraform by what it does', () => {
  expect(linesOf(plainDisplay, UP)).toEqual(
    SHOWN.flatMap((title) => [`${title}: started`, `${title}: done (0s)`]),
  );
});

test('a terminal keeps one line for each', () => {
  const kept = linesOf(liveDisplay, UP).flatMap((line) => /✔\S* (.*?) {2}/.exec(line)?.[1] ?? []);
  expect(kept).toEqual(SHOWN);
});

test('checks that fail in a later round are shown', () => {
  const failing: Step[] = [
    ...ROUND,
    ['checks', 'Checks', 'running'],
    ['checks', 'Checks', 'failed'],
  ];
  expect(linesOf(plainDisplay, failing).at(-1)).toBe('Checks: failed (0s)');
});

test('--json has every step as it was told', () => {
  const told = linesOf(jsonDisplay, UP).map((line) => JSON.parse(line));
  expect(told.map(({ id, title }) => [id, title])).toEqual(UP.map(([id, title]) => [id, title]));
});
