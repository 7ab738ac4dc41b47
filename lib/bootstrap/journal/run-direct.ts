import { step } from '../../base/io.js';
import { type DirectChange, inWords } from '../resources/change.js';
import type { Installation } from '../stack/installation.js';

/** Records and makes those of the runner's own writes that are due `when`, one step each. */
export async function runDirect(
  installation: Installation,
  changes: readonly DirectChange[],
  when: DirectChange['when'],
): Promise<void> {
  for (const change of changes.filter((one) => one.when === when)) {
    const settings = await step(installation.io, 'repair', 'Outside Terraform', (progress) => {
      progress(inWords(change));
      return installation.journal.write(change, async () => (await change.run()) ?? undefined);
    });
    if (!settings) continue;
    installation.amend(settings);
    installation.save();
  }
}
