/** The lab's tests of failed runs and removals. Most need an installation each, so they take long. */
const RECOVERY = '/test/e2e/(faults|(first|second)-release(-\\w+)?|ownership-[\\w-]+)\\.test\\.ts$';

/** One installation from `up` to `destroy`, which `npm test` runs beside the unit tests. */
const JOURNEY = '/test/e2e/up\\.test\\.ts$';

const inFolder = (folder) => [`<rootDir>/test/${folder}/**/*.test.ts`];

const project = (name, files) => ({
  displayName: name,
  ...files,
  modulePathIgnorePatterns: ['<rootDir>/.lab/', '<rootDir>/dist/'],
  extensionsToTreatAsEsm: ['.ts'],
  moduleNameMapper: { '^(\\.{1,2}/.*)\\.js$': '$1' },
  transform: { '\\.ts$': ['@swc/jest', { jsc: { target: 'es2022' } }] },
});

export default {
  projects: [
    project('unit', { testMatch: inFolder('unit') }),
    project('journey', { testRegex: JOURNEY }),
    project('e2e', { testMatch: inFolder('e2e'), testPathIgnorePatterns: [JOURNEY, RECOVERY] }),
    project('recovery', { testRegex: RECOVERY }),
  ],
  testSequencer: '<rootDir>/test/slowest-first.js',
  testTimeout: 600_000,
};
