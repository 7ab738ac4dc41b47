/** Go's `path` package. It only rearranges text, and never looks at a file. */
import { trimEnd } from '../go/unicode.js';
import { spend } from '../limits.js';
import { fn, type Functions } from './signature.js';

const lastElement = (path: string): string => path.slice(path.lastIndexOf('/') + 1);

export const PATHS: Functions = {
  base: fn(['string'], (path) =>
    path ? lastElement(trimEnd(path, (it) => it === '/')) || '/' : '.',
  ),
  dir: fn(['string'], (path) => clean(path.slice(0, path.lastIndexOf('/') + 1))),
  clean: fn(['string'], clean),
  ext: fn(['string'], (path) => /\.[^.]*$/.exec(lastElement(path))?.[0] ?? ''),
  isAbs: fn(['string'], (path) => path.startsWith('/')),
};

function clean(path: string): string {
  const root = path.startsWith('/') ? '/' : '';
  const kept: string[] = [];
  for (const element of path.split('/')) {
    spend(1);
    if (element === '' || element === '.') continue;
    if (element !== '..') kept.push(element);
    else if (kept.length && kept.at(-1) !== '..') kept.pop();
    else if (!root) kept.push(element);
  }
  return root + kept.join('/') || '.';
}
