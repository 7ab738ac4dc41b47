import { tmpdir } from 'node:os';
import { App, type TerraformStack } from 'cdktf';
import { blocksOf } from '../../../../constructs/hcl/blocks.js';
import { KalypsoStack, type StateOptions } from '../../../../constructs/index.js';
import { MemberStack } from '../../../../constructs/member-stack.js';
import { LocalModules } from '../../../../constructs/terraform/module-call.js';
import type { Files } from '../../../../constructs/terraform/module-files.js';
import type { LoadedConfig } from '../../../config/load.js';
import { memberSettings, memberStackProps } from '../../../config/member-settings.js';
import { stackProps } from '../../../config/stack-props.js';
import { memberStateOf, stateOf } from '../../../config/state-location.js';
import { FORMATS } from './formats.js';
import { memberReadme, readme } from './readme.js';
import { bySubject, type Subject } from './subjects.js';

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

type Format = keyof typeof FORMATS;

/** A local state's path is a fact of this machine. */
function portable(state: StateOptions): StateOptions {
  return state.backend === 'local' ? { backend: 'local' } : state;
}

function filesOf(
  stack: TerraformStack,
  format: Format,
  page: (subjects: Subject[]) => string,
): [string, string][] {
  stack.runAllValidations();
  const subjects = bySubject(blocksOf(stack, stack.toTerraform() as object));
  const { ending, print } = FORMATS[format];
  return [
    ['README.md', page(subjects)],
    ...subjects.map((subject): [string, string] => [subject.name + ending, print(subject)]),
    ...LocalModules.of(stack).files,
  ];
}

/** Every file of an installation's root module, and of each member's in `members/<name>`. */
export function rootModule(loaded: LoadedConfig, format: Format): Files {
  const { config } = loaded;
  const app = new App({ outdir: tmpdir(), stackTraces: false });
  const state = portable(stateOf(loaded));
  const stack = new KalypsoStack(app, config.name, { ...stackProps(config), state });
  const members = config.members.flatMap((member) => {
    const own = memberSettings(loaded, member).config;
    const props = { ...stackProps(own), state: portable(memberStateOf(loaded, member.name)) };
    const its = new MemberStack(
      app,
      `member-${member.name}-of-${config.name}`,
      memberStackProps(own, props),
    );
    const page = (subjects: Subject[]): string =>
      memberReadme({ ...own, state: { config: {}, ...props.state } }, config, format, subjects);
    return filesOf(its, format, page).map(
      ([file, text]) => [`members/${member.name}/${file}`, text] as const,
    );
  });
  return new Map([
    ['.gitignore', GITIGNORE],
    ...filesOf(stack, format, (subjects) => readme(config, format, subjects)),
    ...members,
  ]);
}
