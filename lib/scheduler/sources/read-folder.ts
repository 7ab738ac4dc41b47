import { readdirSync, readFileSync, statSync } from 'node:fs';
import path from 'node:path';
import type { ReadBudget } from '../model/read/budget.js';
import { IgnoreRules } from '../model/read/ignore-rules.js';
import { type Snapshot, SnapshotBuilder } from '../model/read/snapshot.js';

/** Reads what a commit of the folder would hold, so what `.gitignore` lists is left out. */
export async function readFolder(root: string, budget: ReadBudget): Promise<Snapshot> {
  const builder = new SnapshotBuilder(budget);
  const gitIgnored = new IgnoreRules();

  async function read(folder: string): Promise<void> {
    const entries = readdirSync(path.join(root, folder), { withFileTypes: true });
    if (entries.some((entry) => entry.name === '.gitignore' && entry.isFile())) {
      const file = path.join(root, folder, '.gitignore');
      builder.countIgnoreFile(statSync(file).size);
      if (!builder.truncated) gitIgnored.add(folder, readFileSync(file, 'utf8'));
    }
    for (const entry of entries) {
      const name = folder + entry.name + (entry.isDirectory() ? '/' : '');
      if (builder.truncated) return;
      if (entry.name === '.git' || gitIgnored.excludes(name)) continue;
      const file = path.join(root, name);
      if (entry.isDirectory()) await read(name);
      if (entry.isSymbolicLink()) builder.addSymlink(name);
      if (entry.isFile())
        await builder.addFile(name, statSync(file).size, () => readFileSync(file));
    }
  }

  await read('');
  return builder.build();
}
