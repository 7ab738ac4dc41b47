import { printable } from '../../scheduler/text/findings.js';

/** A team's text, such as a commit message, as one short line that steers no terminal. */
export function oneLine(text: string, most = 100): string {
  const characters = Array.from(printable(text.replace(/\s+/g, ' ').trim()));
  return characters.length > most
    ? `${characters.slice(0, most - 1).join('')}…`
    : characters.join('');
}
