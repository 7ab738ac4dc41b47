import { mkdir, mkdtemp, readdir, readFile, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { execa } from 'execa';
import { stringify } from 'yaml';
import { renderFile } from '../../constructs/templates.js';
import { renderFolder } from '../render-folder.js';
import { PROJECT, TOOLS_BIN } from '../lab/tools.js';
import { bound, paired, ratio, type Row, seconds } from './measure.js';

export const CLI = join(PROJECT, 'dist/lib/cli.js');
const REPORT_MEMORY = `data:text/javascript,process.on('exit',()=>console.error(process.resourceUsage().maxRSS))`;

export const node =
  (...args: string[]) =>
  () =>
    seconds(() => execa('node', args));
export const megabytes = async (...args: string[]) =>
  Number((await execa('node', ['--import', REPORT_MEMORY, ...args])).stderr) / 1024;

export const environments = (count: number) =>
  Array.from({ length: count }, (_, index) => `e${index + 1}`);

/** What each unit costs between two sizes, in the later span and in the earlier one. */
export function marginal(sizes: number[], values: number[], scale = 1): number[] {
  const cost = (from: number) =>
    ((values[from + 1]! - values[from]!) / (sizes[from + 1]! - sizes[from]!)) * scale;
  return [cost(1), cost(0)];
}

export async function inFolder(work: (folder: string) => Promise<Row[]>) {
  const folder = await mkdtemp(join(tmpdir(), 'kalypso-bench-'));
  return work(folder).finally(() => rm(folder, { recursive: true }));
}

export async function startUp(): Promise<Row[]> {
  const [help, version, bare] = await paired(
    21,
    node(CLI, '--help'),
    node(CLI, '--version'),
    node('-e', ''),
  );
  return [
    ratio('`--help`', [help!, bare!], "`node -e ''`", 3),
    ratio('`--version`', [version!, bare!], "`node -e ''`", 3),
  ];
}

export const exporting = () =>
  inFolder(async (folder) => {
    const file = join(folder, 'kalypso.yaml');
    await writeFile(file, stringify({ cluster: { create: true }, repositories: { create: true } }));
    const args = (count: number) => [
      CLI,
      'export',
      '--config',
      file,
      '--environments',
      environments(count).join(),
      '--out',
      join(folder, `out${count}`),
    ];
    const PATH = `${TOOLS_BIN}:${process.env.PATH}`;
    const env = { PATH, KALYPSO_CONFIG: file, CHECKPOINT_DISABLE: '1', DISABLE_VERSION_CHECK: '1' };
    const synth = () =>
      seconds(
        () =>
          execa({
            cwd: PROJECT,
            env,
            preferLocal: true,
          })`cdktf synth --output ${join(folder, 'synth')}`,
      );
    const sizes = [1, 25, 50];
    const times = await paired(7, ...sizes.map((count) => node(...args(count))));
    return [
      ratio('`export`', await paired(3, node(...args(1)), synth), '`cdktf synth`', 0.2),
      bound('`export`, memory', await megabytes(...args(1)), 150, 'MB'),
      ratio(
        'Each environment from 25 to 50, in `export`',
        marginal(sizes, times, 1000),
        'from 1 to 25',
        1.3,
        'ms',
      ),
    ];
  });

export const exportSize = () =>
  inFolder(async (folder) => {
    const exported = async (names: string) => {
      const out = join(folder, names);
      await execa({ cwd: folder })('node', [
        ...[CLI, 'export', '--kube-context', 'lab', '--create-repos'],
        ...['--environments', names, '--out', out],
      ]);
      await rm(join(out, 'moved.tf'));
      return out;
    };
    const [three, four] = [await exported('dev,qa,prod'), await exported('dev,qa,stage,prod')];
    const lines = async (recursive: boolean) => {
      const files = (await readdir(three, { recursive })).filter((file) => file.endsWith('.tf'));
      const texts = await Promise.all(files.map((file) => readFile(join(three, file), 'utf8')));
      return texts.join('').split('\n').length - 1;
    };
    const { stdout } = await execa({ reject: false })`git diff --no-index ${three} ${four}`;
    const changed = stdout.split('\n').filter((line) => /^([-+])(?!\1\1)/.test(line));
    return [
      bound('Lines of the root module, three environments', await lines(false), 500),
      bound('Lines of all `.tf` files, likewise', await lines(true), 1400),
      bound('Lines in the diff of a fourth environment', changed.length, 30),
    ];
  });

export const validating = () =>
  inFolder(async (folder) => {
    const values = {
      controlPlane: 'acme/platform',
      gitops: 'acme/gitops',
      environment: 'dev',
      commit: 'a'.repeat(40),
    };
    const main = {
      ...renderFolder('control-plane/main', values),
      '.environments/dev.yaml': renderFile('control-plane/declaration.yaml', values),
    };
    const sizes = [0, 500, 5000];
    for (const size of sizes) {
      const dev = {
        ...renderFolder('control-plane/seed', values),
        ...renderFolder('control-plane/environment', values),
      };
      for (let index = 0; index < size; index++)
        dev[`configs/c${index}.yaml`] = dev['configs/default.yaml']!.replace(
          /name: .*/,
          `name: c${index}`,
        );
      for (const [branch, files] of Object.entries({ main, dev })) {
        for (const [path, text] of Object.entries(files)) {
          const file = join(folder, String(size), branch, path);
          await mkdir(dirname(file), { recursive: true });
          await writeFile(file, text);
        }
      }
    }
    const args = (size: number) => [CLI, 'validate', join(folder, String(size))];
    const times = await paired(5, ...sizes.map((size) => node(...args(size))));
    return [
      ratio(
        'Each manifest from 500 to 5,000, in `validate`',
        marginal(sizes, times, 1000),
        'up to 500',
        1.3,
        'ms',
      ),
      bound('`validate` of 5,000, memory', await megabytes(...args(5000)), 300, 'MB'),
    ];
  });
