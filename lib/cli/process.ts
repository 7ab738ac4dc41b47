import { PROGRAM } from '../base/command-line.js';

const viaNpm = process.env.npm_lifecycle_event === 'bootstrap';

export const program = viaNpm ? 'npm run bootstrap --' : PROGRAM;

/** npm runs a script in the package's folder, wherever the user is. */
export const cwd = (viaNpm ? process.env.INIT_CWD : undefined) ?? process.cwd();
