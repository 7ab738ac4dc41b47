import type { Invocation } from '../installation/invocation.js';
import { openInstallation } from '../installation/open.js';
import { askSettings, saveSettings } from '../installation/settings.js';
import { bringUp, type UpResult } from './bring-up.js';

export async function up(invocation: Invocation): Promise<UpResult> {
  const { wasAsked, ...settings } = await askSettings(invocation);
  // Saved at once, so that a failed check loses no answer.
  const loaded = wasAsked ? saveSettings(invocation, settings) : settings;
  return bringUp(await openInstallation(invocation, loaded, { onMove: 'allow' }));
}
