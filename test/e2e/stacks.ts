import { mkdir, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { App, TerraformStack } from 'cdktf';
import { useProviderRanges } from '../../constructs/index.js';
import { LocalModules } from '../../constructs/terraform/module-call.js';
import { writeModules } from '../../constructs/terraform/module-files.js';
import type { Lab } from '../lab/lab.js';

/** Terraform or OpenTofu in one folder of the lab. A failed command throws with its output. */
export function moduleAt(lab: Lab, folder: string, binary = 'terraform', env = {}) {
  const cwd = join(lab.dir, folder);
  const options = { cwd, env: { ...lab.env, ...env, TF_CLI_ARGS: '-no-color', TF_INPUT: '0' } };
  const attempt = (...args: string[]) => lab.run({ ...options, reject: false })(binary, args);
  async function run(...args: string[]) {
    const result = await attempt(...args);
    if (!result.failed) return result;
    const plan = result.stdout.split('will perform the following actions')[1] ?? result.stdout;
    throw new Error(`${result.shortMessage}\n${result.stderr || plan}`);
  }
  return {
    cwd,
    run,
    apply: () => run('apply', '-auto-approve'),
    /** Throws with the plan unless it is empty. */
    settle: () => run('plan', '-detailed-exitcode'),
    async write(file: string, content: string) {
      await mkdir(cwd, { recursive: true });
      await writeFile(join(cwd, file), content);
    },
    /** The errors and warnings of `validate`, without touching a backend. */
    async diagnostics(): Promise<unknown[]> {
      await run('init', '-backend=false');
      const { stdout } = await attempt('validate', '-json');
      return JSON.parse(stdout).diagnostics;
    },
  };
}

/** Someone else's stack, as `build` fills it. */
export function stackOf(lab: Lab, name: string, build: (stack: TerraformStack) => void) {
  const stack = new TerraformStack(appIn(lab), name);
  build(stack);
  useProviderRanges(stack);
  stack.addOverride('terraform.backend.local.path', 'terraform.tfstate');
  return stack;
}

export const appIn = (lab: Lab) => new App({ outdir: join(lab.dir, 'out'), stackTraces: false });

/** Applies a stack in the folder of its name, where its state stays. */
export async function deploy(lab: Lab, stack: TerraformStack) {
  const module = moduleAt(lab, stack.node.id);
  await module.write('main.tf.json', JSON.stringify(stack.toTerraform()));
  writeModules(module.cwd, LocalModules.of(stack).files);
  await module.run('init');
  await module.apply();
  return module;
}
