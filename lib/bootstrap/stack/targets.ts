import type { LoadedConfig } from '../../config/load.js';
import { saveSettings } from '../../config/settings.js';
import { ephemeralFiles, ephemeralStateOf, stateOf } from '../../config/state-location.js';
import { workingFiles } from '../../config/working-files.js';
import { synthesize, synthesizeEphemeral } from '../../services/terraform/synthesize.js';
import { runCheck } from '../preflight/check.js';
import { checkEphemeral } from '../preflight/ephemeral.js';
import { checkInstallation } from '../preflight/index.js';
import { supplyTokens } from '../preflight/supply-tokens.js';
import { KINDS } from '../resources/kinds.js';
import { verifyEphemeral, verifyInstallation } from '../verify.js';
import type { StackTarget } from './stack-target.js';

export function wholeInstallation({ folder, config }: LoadedConfig): StackTarget {
  return {
    files: workingFiles(folder, config.name),
    selector: {},
    kinds: KINDS,
    cluster: ({ cluster }) => cluster,
    synthesize: ({ name }, props, inputs) => synthesize(name, props, inputs),
    state: stateOf,
    check: checkInstallation,
    tokens: (context, facts, earlier) => runCheck(supplyTokens(context, facts, earlier)),
    verify: verifyInstallation,
    save: saveSettings,
  };
}

export type EphemeralTarget = StackTarget & { readonly ephemeral: string };

export function ephemeralEnvironment(
  settings: LoadedConfig,
  name: string,
  from = settings.config.environments[0]?.name ?? '',
): EphemeralTarget {
  return {
    ...wholeInstallation(settings),
    files: ephemeralFiles(settings, name),
    selector: { ephemeral: name },
    ephemeral: name,
    synthesize: (config, props, inputs) =>
      synthesizeEphemeral(config.name, props, { name, from }, inputs),
    state: (loaded) => ephemeralStateOf(loaded, name),
    check: (context) => checkEphemeral(context, name, from),
    tokens: () => Promise.resolve({ value: {} }),
    verify: verifyEphemeral,
    save: (_, loaded) => loaded,
  };
}
