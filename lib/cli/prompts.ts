import { TextPrompt } from '@clack/core';
import * as clack from '@clack/prompts';
import type { Choice, Prompts, TextQuestion } from '../base/io.js';
import { paint } from './format.js';

const output = process.stderr;

/** Clack's own text prompt validates only on Enter. This one also does as you type. */
function askText({ message, fallback, problem }: TextQuestion): Promise<unknown> {
  const check = (typed = ''): string | undefined => {
    const answer = typed.trim() || fallback;
    return answer === undefined ? 'Type an answer.' : problem?.(answer);
  };
  return new TextPrompt({
    output,
    defaultValue: fallback,
    validate: check,
    render() {
      const bar = paint('dim', clack.S_BAR);
      const heading = `${bar}\n${clack.symbol(this.state)}  ${message}\n${bar}  `;
      if (this.state === 'submit' || this.state === 'cancel') {
        return heading + paint('dim', this.value ?? '');
      }
      const input = this.userInput ? this.userInputWithCursor : paint('dim', fallback ?? '');
      const wrong = this.userInput || this.state === 'error' ? check(this.userInput) : undefined;
      return `${heading}${input}\n${paint('dim', clack.S_BAR_END)}  ${paint('yellow', wrong ?? '')}\n`;
    },
  }).prompt();
}

function askSecret({ message, fallback, problem }: TextQuestion): Promise<unknown> {
  return clack.password({
    message,
    output,
    clearOnError: true,
    validate(typed = '') {
      if (typed.trim()) return problem?.(typed.trim());
      return fallback === undefined ? 'Paste a value.' : undefined;
    },
  });
}

/** `before` frees the terminal, and `cancel` throws when the user presses Ctrl-C or Escape. */
export function terminalPrompts(before: () => void, cancel: () => never): Prompts {
  const ask = async <T>(prompt: () => Promise<unknown>): Promise<T> => {
    before();
    const answer = await prompt();
    return clack.isCancel(answer) ? cancel() : (answer as T);
  };
  return {
    async text(question) {
      const prompt = question.masked ? askSecret : askText;
      const answer = (await ask<string | undefined>(() => prompt(question))) ?? '';
      return answer.trim() || (question.fallback ?? '');
    },
    choose: <T extends string>(message: string, choices: readonly Choice<T>[]) =>
      ask<T>(() => clack.select<string>({ message, output, options: [...choices] })),
    confirm: (message, initialValue) => ask(() => clack.confirm({ message, output, initialValue })),
  };
}
