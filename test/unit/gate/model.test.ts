import { join } from 'node:path';
import { expect, test } from '@jest/globals';
import { PROJECT } from '../../lab/tools.js';
import { python, withPython } from './script.js';

const HISTORIES = process.env.LAB_THOROUGH ? 2000 : 40;

function play(count: number, ...sabotage: string[]) {
  const program = join(PROJECT, 'test/unit/gate/model.py');
  return JSON.parse(
    python([program, '0', String(count), ...sabotage], { env: { PYTHONPATH: '.' } }),
  );
}

withPython('in random histories of a chain', () => {
  test('no commit passes where it did not run healthy, and the newest good one arrives', () => {
    const { violations, seen } = play(HISTORIES);
    expect(violations).toEqual({});
    const reached = [
      'merged a new id with other manifests',
      '^Healthy on  members',
      '^health check failed',
      '^no healthy report',
      '^No proof',
      '^Superseded',
      'merge GitOps pull request',
      'there are no members',
      'soaked for',
      'merged by the gate',
      'merged while the gate waited',
      'a person was asked',
    ];
    expect(Object.keys(seen)).toEqual(
      expect.arrayContaining(reached.map((text) => expect.stringMatching(text))),
    );
  });

  // prettier-ignore
  test.each([
    ['ignores the stamp', 'gitops.proof_of = lambda *_: "stamped"', 'without having run'],
    ["trusts a member's override", 'actions.Repository.own_statuses = lambda self, commit, context: (one for one in self.api(f"commits/{commit}/statuses") if one["context"] == context and ("override" in context or one["description"] != "Forged"))', 'without having run'],
    ['lets an earlier commit replace a later one', 'model_github.Branch.is_ancestor = lambda self, commit, later="main": later == "main"', 'did not arrive'],
    ['does not listen for a recovery', 'health_gate.Gate.mark = lambda self, awaited=None, mark=health_gate.Gate.mark: (mark(self), setattr(self, "marked", (self.head, awaited)))', 'did not arrive'],
    ['merges while it waits', 'auto_merge.Merger.merge = lambda self, _, merge=auto_merge.Merger.merge: merge(self, False)', 'while it was waiting'],
    ['forgets what it left while it waited', 'health_gate.Gate.wait = lambda self, *all, wait=health_gate.Gate.wait: wait(self, *all) and False', 'did not arrive'],
    ['merges what stops a workload', 'describe_pull.waits = lambda _: describe_pull.AFTER_THE_GATE', 'needs a person'],
    ['does not soak', 'health_gate.judge_soak = lambda healthy, *_: healthy', 'unbroken soak'],
    ['goes on listening after a pass', 'model_github.History.branches = lambda self, pattern: {}', 'started a job'],
  ])('the model catches a gate that %s', (...[, sabotage, violation]) => {
    expect(Object.values(play(60, sabotage, violation).violations)).toContainEqual(
      expect.stringContaining(violation),
    );
  });
});

withPython('a pass that repeated reports have buried', () => {
  const program = `
import collections, json, sys, actions, health_gate, model_github as m
store = m.Store(m.Jobs(), lambda *_: print("judged again"), lambda *_: None)
merge = store.commit("dev", {m.gitops.TRACKING: "a" * 40})
store.pulls.append({"merged_at": merge, "base": {"ref": "dev"}, "labels": [{"name": "promoted"}]})
store.branches[sys.argv[1]] = merge
store.add_status(merge, actions.WORKFLOWS, context="kalypso/gate/dev", state="success", description="Healthy")
for _ in range(1000):
    store.add_status(merge, "a-person", context="kalypso/member/east/dev", state="success", description="")
health_gate.Gate(collections.defaultdict(str), {}, m.Api(store), m.Api(store), m.History(store, "dev")).run()`;

  test.each([
    ['kalypso/passed/dev', 'has already passed'],
    ['another', 'judged again'],
  ])('with the branch %s: %s', (branch, outcome) => {
    const env = { PYTHONPATH: join(PROJECT, 'test/unit/gate') };
    expect(python(['-c', program, branch], { env })).toContain(outcome);
  });
});
