import { GoStruct, int64, type Value } from './values.js';

export interface VersionParts {
  readonly major: bigint;
  readonly minor: bigint;
  readonly patch: bigint;
  readonly pre: string;
  readonly metadata: string;
  readonly original: string;
}

/** What `semver` returns. It is a pointer, and methods such as `IncMinor` return the bare struct. */
export class Version extends GoStruct {
  constructor(
    readonly parts: VersionParts,
    readonly isPointer: boolean,
  ) {
    super(
      isPointer ? '*semver.Version' : 'semver.Version',
      new Map<string, Value>([
        ['major', int64(parts.major)],
        ['minor', int64(parts.minor)],
        ['patch', int64(parts.patch)],
        ['pre', parts.pre],
        ['metadata', parts.metadata],
        ['original', parts.original],
      ]),
    );
  }
}

export const isPointer = (value: Value): value is Version & { isPointer: true } =>
  value instanceof Version && value.isPointer;

export const versionText = ({ major, minor, patch, pre, metadata }: VersionParts): string =>
  `${major}.${minor}.${patch}${pre && `-${pre}`}${metadata && `+${metadata}`}`;
