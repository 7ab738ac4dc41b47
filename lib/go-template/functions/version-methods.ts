import { abridged, cannotPreview, fail } from '../errors.js';
import { compareVersions, IDENTIFIERS } from '../go/semver.js';
import { int64, type Value } from '../values.js';
import { Version, type VersionParts, versionText } from '../version.js';
import { fn, type Functions, type GoFunction } from './signature.js';

const SUFFIX = new RegExp(`^(?:${IDENTIFIERS})?$`);

export function methodOf({ parts, isPointer }: Version, name: string): GoFunction | undefined {
  const methods = { ...changers(parts), ...(isPointer && readers(parts)) };
  return Object.hasOwn(methods, name) ? methods[name] : undefined;
}

/** Only a pointer has these, so they cannot follow a method that changes the version. */
function readers(parts: VersionParts): Functions {
  const constant = (value: Value): GoFunction => fn([], () => value);
  const comparing = (result: (order: number) => Value): GoFunction =>
    fn(['*semver.Version'], (other) =>
      result(compareVersions(parts, other?.parts ?? fail('nil pointer dereference'))),
    );
  return {
    Major: constant(int64(parts.major)),
    Minor: constant(int64(parts.minor)),
    Patch: constant(int64(parts.patch)),
    Prerelease: constant(parts.pre),
    Metadata: constant(parts.metadata),
    Original: constant(parts.original),
    String: constant(versionText(parts)),
    MarshalJSON: fn([], () => cannotPreview('MarshalJSON cannot be previewed: use toJson')),
    Compare: comparing(BigInt),
    Equal: comparing((order) => order === 0),
    LessThan: comparing((order) => order < 0),
    GreaterThan: comparing((order) => order > 0),
  };
}

function changers(parts: VersionParts): Functions {
  const changed = (changes: Partial<VersionParts>): Version => {
    const next = { ...parts, ...changes };
    const prefix = parts.original.startsWith('v') ? 'v' : '';
    return new Version({ ...next, original: prefix + versionText(next) }, false);
  };
  const release = (changes: Partial<VersionParts>): GoFunction =>
    fn([], () => changed({ pre: '', metadata: '', ...changes }));
  const checked = (text: string): string =>
    SUFFIX.test(text) ? text : fail(`"${abridged(text)}" cannot be part of a version`);
  return {
    IncMajor: release({ major: parts.major + 1n, minor: 0n, patch: 0n }),
    IncMinor: release({ minor: parts.minor + 1n, patch: 0n }),
    IncPatch: release(parts.pre ? {} : { patch: parts.patch + 1n }),
    SetPrerelease: fn(['string'], (text) => changed({ pre: checked(text) })),
    SetMetadata: fn(['string'], (text) => changed({ metadata: checked(text) })),
  };
}
