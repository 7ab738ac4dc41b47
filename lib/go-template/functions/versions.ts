/**
 * Constraints as Masterminds/semver 1.5 reads them. npm's ranges differ: here only a comma means
 * "and", `^0.1.0` allows 0.2.0, and `<2` allows 2.5.0.
 */
import { abridged, fail } from '../errors.js';
import { compareVersions, IDENTIFIERS, parseVersion } from '../go/semver.js';
import { spend } from '../limits.js';
import { Version, type VersionParts } from '../version.js';
import { fn, type Functions } from './signature.js';

interface Constraint {
  readonly operator: string;
  readonly bound: VersionParts;
  /** The first part that is a wildcard. A missing minor is one too, but a missing patch is 0. */
  readonly wildcard: 'major' | 'minor' | 'patch' | undefined;
}

const SPACE = String.raw`[ \t\n\f\r]`;
const PART = String.raw`[\d|xX*]+`;
const SUFFIX = String.raw`(?:-${IDENTIFIERS})?(?:\+${IDENTIFIERS})?`;
const BOUND = String.raw`v?${PART}(?:\.${PART}){0,2}${SUFFIX}`;
const RANGE = new RegExp(`(${BOUND})${SPACE}+-${SPACE}+(${BOUND})${SPACE}*`, 'g');
const CONSTRAINT = new RegExp(
  String.raw`^${SPACE}*(?:(!=|>=|=>|<=|=<|~>|[=<>~^])${SPACE}*)?(v?(${PART})(?:\.(${PART}))?(?:\.(${PART}))?(${SUFFIX}))${SPACE}*$`,
);

export const VERSIONS: Functions = {
  semver: fn(['string'], (text) => new Version(parseVersion(text), true)),
  semverCompare: fn(['string', 'string'], (text, given) => {
    // The search for a range can start anew at every character.
    spend(Math.floor(text.length ** 2 / 32));
    const alternatives = text
      .replace(RANGE, '>= $1, <= $2')
      .split('||')
      .map((all) => all.split(',').map(parseConstraint));
    const version = parseVersion(given);
    return alternatives.some((all) => all.every((constraint) => allows(constraint, version)));
  }),
};

function parseConstraint(text: string): Constraint {
  const [, operator = '=', whole = '', major = '', minor = 'x', patch = '', suffix = ''] =
    CONSTRAINT.exec(text) ?? fail(`improper constraint: ${abridged(text)}`);
  const position = [major, minor, patch].findIndex((part) => /^[xX*]$/.test(part));
  const filled = ['0', major + suffix, `${major}.${minor}${suffix}`][position];
  const wildcard = (['major', 'minor', 'patch'] as const)[position];
  return { operator, bound: parseVersion(filled ?? whole), wildcard };
}

function allows({ operator, bound, wildcard }: Constraint, version: VersionParts): boolean {
  const order = compareVersions(version, bound);
  if (operator === '!=' && !wildcard) return order !== 0;
  if (version.pre && !bound.pre) return false;
  const anyMinor = wildcard === 'minor';
  const sameSeries = version.major === bound.major && (anyMinor || version.minor === bound.minor);
  const upToSeries = version.major <= bound.major && (anyMinor || version.minor <= bound.minor);
  const allowsAll = wildcard ? wildcard === 'major' : !(bound.major || bound.minor || bound.patch);
  const inSeries = order >= 0 && (sameSeries || allowsAll);
  switch (operator) {
    case '=':
      return wildcard ? inSeries : order === 0;
    case '!=':
      return !sameSeries;
    case '>':
      return order > 0;
    case '>=':
    case '=>':
      return order >= 0;
    case '<':
      return wildcard ? upToSeries : order < 0;
    case '<=':
    case '=<':
      return wildcard ? upToSeries : order <= 0;
    case '^':
      return order >= 0 && version.major === bound.major;
    default:
      return inSeries;
  }
}
