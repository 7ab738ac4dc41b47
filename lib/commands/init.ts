import { saveConfig } from '../config/save.js';
import type { Invocation } from '../base/invocation.js';
import { askSettings } from '../bootstrap/stack/ask-settings.js';

export interface InitResult {
  readonly file: string;
  /** The keys that were written. */
  readonly changed: readonly string[];
}

export async function init(invocation: Invocation): Promise<InitResult> {
  const { file, changed } = saveConfig(await askSettings(invocation, true));
  return { file, changed };
}
