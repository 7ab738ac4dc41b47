import { tmpdir } from 'node:os';
import { App, type TerraformStack } from 'cdktf';
import { blocksOf } from '../../../../constructs/hcl/blocks.js';
import { KalypsoStack, type StateOptions } from '../../../../constructs/index.js';
import { LocalModules } from '../../../../constructs/terraform/module-call.js';
import type { Files } from '../../../../constructs/terraform/module-files.js';
import type { LoadedConfig } from '../../../config/load.js';
import { stackProps } from '../../../config/stack-props.js';
import { stateOf } from '../../../config/state-location.js';
import { FORMATS } from './formats.js';
import { readme } from './readme.js';
import { bySubject, type OwnSubject, type Subject } from './subjects.js';

const GITIGNORE = `# State, plans and variable files hold tokens. Do commit .terraform.lock.hcl.
.terraform/
*.tfstate
*.tfstate.*
*.tfplan
*.tfvars
*.tfvars.json
crash.log
crash.*.log
`;

export type Format = keyof typeof FORMATS;

/** The path of a local state is left out, because it is valid only on this machine. */
export function portable(state: StateOptions): StateOptions {
  return state.backend === 'local' ? { backend: 'local' } : state;
}

export function newApp(): App {
  return new App({ outdir: tmpdir(), stackTraces: false });
}

export function moduleFiles(
  stack: TerraformStack,
  format: Format,
  page: (subjects: Subject[]) => string,
  own?: OwnSubject,
): [string, string][] {
  stack.runAllValidations();
  const subjects = bySubject(blocksOf(stack, stack.toTerraform() as object), own);
  const { ending, print } = FORMATS[format];
  return [
    ['README.md', page(subjects)],
    ...subjects.map((subject): [string, string] => [subject.name + ending, print(subject)]),
    ...LocalModules.of(stack).files,
  ];
}

/** Every file of an installation's root module. `note` ends the first paragraph of its README. */
export function rootModule(loaded: LoadedConfig, format: Format, note = ''): Files {
  const { config } = loaded;
  const state = portable(stateOf(loaded));
  const stack = new KalypsoStack(newApp(), config.name, { ...stackProps(config), state });
  return new Map([
    ['.gitignore', GITIGNORE],
    ...moduleFiles(stack, format, (subjects) => readme(config, format, subjects, note)),
  ]);
}
