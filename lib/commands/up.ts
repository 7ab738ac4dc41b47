import type { Invocation } from '../installation/invocation.js';
import { openInstallation } from '../installation/open.js';
import { askSettings } from '../installation/settings.js';
import { bringUp, type UpResult } from './bring-up.js';

export async function up(invocation: Invocation): Promise<UpResult> {
  const loaded = await askSettings(invocation);
  return bringUp(await openInstallation(invocation, loaded, { onMove: 'allow' }));
}
