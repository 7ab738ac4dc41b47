import { tmpdir } from 'node:os';
import { App } from 'cdktf';
import { blocksOf } from '../../constructs/hcl/blocks.js';
import { KalypsoStack } from '../../constructs/index.js';
import { LocalModules } from '../../constructs/terraform/module-call.js';
import type { Files } from '../../constructs/terraform/module-files.js';
import type { LoadedConfig } from '../config/load.js';
import { stackProps } from '../config/stack-props.js';
import { stateOf } from '../config/state-location.js';
import { FORMATS } from './formats.js';
import { readme } from './readme.js';
import { bySubject } from './subjects.js';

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

/** Every file of an installation's root module. Nothing in them depends on this machine. */
export function rootModule(loaded: LoadedConfig, format: keyof typeof FORMATS): Files {
  const { config } = loaded;
  const state = config.state.backend === 'local' ? { backend: 'local' } : stateOf(loaded);
  const app = new App({ outdir: tmpdir(), stackTraces: false });
  const stack = new KalypsoStack(app, config.name, { ...stackProps(config), state });
  stack.runAllValidations();

  const subjects = bySubject(blocksOf(stack, stack.toTerraform() as object));
  const { ending, print } = FORMATS[format];
  return new Map([
    ['README.md', readme(config, format, subjects)],
    ['.gitignore', GITIGNORE],
    ...subjects.map((subject): [string, string] => [subject.name + ending, print(subject)]),
    ...LocalModules.of(stack).files,
  ]);
}
