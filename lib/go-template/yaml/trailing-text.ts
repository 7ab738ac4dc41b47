import { spend } from '../limits.js';

/** go-yaml looks no further than this for the colon of a key. */
const LONGEST_KEY = 1024;

const GAP = /(?:[ \t]*(?:#.*)?\n(?! *\t))*[ \t]*(?:#.*$)?/y;
const QUOTED = String.raw`"[^"\\]*(?:\\[0abtnvfre "'\\N_LP\t\nxuU][^"\\]*)*"|'[^']*(?:''[^']*)*'`;
const OTHER = String.raw`[[\]{},]|${QUOTED}|[&*][\w-]+(?![^\s?:,\]}%@\x60])|![\w;/?:@&=+$,.!~*'()[\]-]*(?!\S)`;
const plain = (stops: string): string =>
  String.raw`(?![#&*!|>'"%@\x60]|[?-](?!\S))(?:[^\s:${stops}]|:(?=\S))(?:[^\s:${stops}]|:(?=\S)|\s+(?=[^\s#:${stops}]|:\S))*`;
const BLOCK_TOKEN = new RegExp(
  String.raw`${OTHER}|[|>][\d+-]{0,2}[ \t]*(?:#.*)?(?:\n[^]*|$)|${plain('')}`,
  'y',
);
const FLOW_TOKEN = new RegExp(String.raw`${OTHER}|[?:]|${plain(String.raw`,?[\]{}`)}`, 'y');

/**
 * Whether go-yaml gets through the text after the root node. It scans the rest of the root's line,
 * in case a colon makes the root a key, and then as much as it needs to tell what the next token is.
 */
export function canFollowRoot(root: string, rest: string): boolean {
  let position = 0;
  const take = (pattern: RegExp): string | undefined => {
    pattern.lastIndex = position;
    const text = pattern.exec(rest)?.[0];
    position += text?.length ?? 0;
    return text;
  };
  const onNextLine = take(GAP)?.includes('\n');
  if (onNextLine && take(/[?:-](?!\S)|---(?!\S)|\.\.\.(?!\S)/y)) return true;
  const mayBeKey = onNextLine || (!root.includes('\n') && root.length <= LONGEST_KEY);
  const start = position;
  for (let depth = 0; position < rest.length;) {
    spend(2);
    if (!depth && take(/:(?!\S)/y)) return onNextLine === true;
    const token = take(depth ? FLOW_TOKEN : BLOCK_TOKEN);
    if (token === undefined) return false;
    if (!mayBeKey || rest.slice(start, position).includes('\n') || position > start + LONGEST_KEY)
      break;
    depth = Math.max(0, depth + Number(/^[[{]$/.test(token)) - Number(/^[\]}]$/.test(token)));
    if (take(GAP)?.includes('\n')) break;
  }
  return true;
}
