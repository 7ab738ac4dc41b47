import { styleText } from 'node:util';
import type { Event } from '../base/io.js';
import { printable } from '../scheduler/text/findings.js';

type Colour = 'red' | 'green' | 'yellow' | 'cyan' | 'dim';

/** Colours text for standard error, unless that is no terminal or `NO_COLOR` is set. */
export function paint(colour: Colour, text: string): string {
  return styleText(colour, text, { stream: process.stderr });
}

export function duration(milliseconds: number): string {
  const seconds = Math.round(milliseconds / 1000);
  return seconds < 60 ? `${seconds}s` : `${Math.floor(seconds / 60)}m ${seconds % 60}s`;
}

function indent(text: string): string {
  return text.replace(/^(?=.)/gm, '  ');
}

export function formatMessage(event: Exclude<Event, { type: 'step' }>): string {
  if (!('code' in event))
    return event.type === 'debug' ? paint('dim', event.message) : printable(event.message);
  const heading =
    event.type === 'error'
      ? paint('red', `Error ${event.code}`)
      : paint('yellow', `Warning ${event.code}`);
  const remedy = event.remedy
    ? [indent(`${paint('cyan', 'Next:')} ${printable(event.remedy)}`)]
    : [];
  return ['', heading, indent(printable(event.message)), ...remedy].join('\n');
}
