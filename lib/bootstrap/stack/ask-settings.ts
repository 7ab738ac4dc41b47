import type { Invocation } from '../../base/invocation.js';
import type { LoadedConfig } from '../../config/load.js';
import { missingSettings } from '../../config/missing.js';
import { readSettings, requireComplete } from '../../config/settings.js';
import { runWizard } from '../../config/wizard.js';

/** The settings, completed by the wizard where someone can answer. A complete file is asked nothing. */
export async function askSettings(
  invocation: Invocation,
  mayBeMissing = false,
): Promise<LoadedConfig & { readonly wasAsked?: boolean }> {
  const { prompts } = invocation.io;
  const loaded = readSettings(invocation, mayBeMissing);
  if (!prompts || (loaded.file && missingSettings(loaded).length === 0))
    return requireComplete(loaded);
  // The clients are slow to load, and most commands that read settings need none.
  const { advisorFor } = await import('./advisor.js');
  const advisor = await advisorFor(invocation, loaded.config);
  return { ...requireComplete(await runWizard(loaded, prompts, advisor)), wasAsked: true };
}
