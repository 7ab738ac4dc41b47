import { expect, test } from '@jest/globals';
import { execa } from 'execa';

const cli = (...words: string[]) =>
  execa(process.execPath, ['--import', 'tsx', 'lib/cli.ts', ...words], { reject: false });
const flagsOf = async (...words: string[]) =>
  (await cli(...words, '--help')).stdout.match(/(?<=^ {2}(-\w, )?)--[\w-]+/gm);

test('the help of a command shows only the shared flags that it has a use for', async () => {
  const always = ['--help', '--config', '--json', '--verbose', '--quiet', '--name'];
  expect((await flagsOf('status'))!.sort()).toEqual([...always, '--control-plane-repo'].sort());
  const removing = await flagsOf('member', 'remove');
  expect(removing).toEqual(expect.arrayContaining([...always, '--yes', '--lock-timeout']));
  expect(removing).not.toContain('--node-size');
  expect(await flagsOf('up')).toEqual(expect.arrayContaining([...always, '--yes', '--node-size']));
});

test('a command accepts the flags that its help leaves out', async () => {
  const hidden = ['--yes', '--lock-timeout', '1m', '--node-size', 'Standard_D2s_v5'];
  const { stdout } = await cli('status', ...hidden, '--config', 'absent.yaml', '--json');
  expect(JSON.parse(stdout)).toMatchObject({ errors: [{ code: 'CONFIG_UNREADABLE' }] });
});
