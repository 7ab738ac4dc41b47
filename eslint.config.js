import js from '@eslint/js';
import { defineConfig, globalIgnores } from 'eslint/config';
import tseslint from 'typescript-eslint';

const ROOT_BINDINGS = {
  regex: '^@cdktf/provider-[a-z]+$',
  message: 'A root import of the bindings costs seconds. Import the one module.',
};

const ENGINE = ['cli', 'commands', 'installation', 'preflight', 'apply', 'remove', 'resources'];

/** Imports run one way: `files` may not reach into the listed folders. */
const layer = (files, folders, ...more) => ({
  files: [files],
  rules: {
    'no-restricted-imports': [
      'error',
      {
        patterns: [
          ROOT_BINDINGS,
          {
            regex: `^\\.\\.?/(?!.*constructs/)(.*/)?(${folders.join('|')})(/|\\.js$)`,
            message: 'Wrong layer.',
          },
          ...more,
        ],
      },
    ],
  },
});

/** `files` may not import through `wayOut`, the relative path that leaves their folder. */
const sealed = (files, wayOut) => ({
  files: [files],
  rules: {
    'no-restricted-imports': [
      'error',
      {
        patterns: [
          { regex: `^(${wayOut}|#)`, message: 'This folder knows nothing of the rest.' },
          { regex: '^node:(?!(buffer|crypto|module)$)', message: 'Templates are untrusted.' },
        ],
      },
    ],
    'no-restricted-globals': ['error', 'process', 'fetch'],
  },
});

export default defineConfig(
  globalIgnores(['dist', '.lab', '.kalypso', 'cdktf.out']),
  js.configs.recommended,
  tseslint.configs.recommended,
  {
    files: ['main.ts', 'constructs/**/*.ts', 'lib/**/*.ts'],
    extends: [tseslint.configs.strictTypeChecked],
    languageOptions: { parserOptions: { projectService: true } },
    rules: {
      '@typescript-eslint/explicit-function-return-type': ['error', { allowExpressions: true }],
      '@typescript-eslint/restrict-template-expressions': ['error', { allowNumber: true }],
      '@typescript-eslint/no-confusing-void-expression': 'off',
    },
  },
  { files: ['test/**'], rules: { '@typescript-eslint/no-explicit-any': 'off' } },
  layer('constructs/**', ['lib'], {
    regex: '^node:(child_process|https?|net|process|readline)$',
    message: 'Constructs use no network, prompts or environment.',
  }),
  { files: ['constructs/**'], rules: { 'no-restricted-globals': ['error', 'process', 'fetch'] } },
  // The command line reaches the commands only through the runner's API.
  layer('lib/cli{.ts,/**}', ['commands', 'installation', 'preflight', 'remove', 'resources']),
  layer('lib/{commands,installation,apply,remove}/**', ['cli']),
  // Checks only read, so they have no way to the code that writes.
  layer('lib/{preflight,health}/**', ['cli', 'commands', 'apply', 'remove']),
  layer('lib/resources/**', ['cli', 'commands', 'preflight', 'remove']),
  layer('lib/{clients,config,credentials,terraform,control-plane}/**', ENGINE),
  // The template engine imports nothing else of the project, and nothing that reaches the machine.
  sealed('lib/go-template/*.ts', '\\.\\./'),
  sealed('lib/go-template/*/*.ts', '\\.\\./\\.\\./'),
  {
    files: ['lib/**'],
    ignores: ['lib/cli.ts', 'lib/cli/**', 'lib/host.ts'],
    rules: {
      'no-restricted-properties': [
        'error',
        ...['argv', 'env', 'cwd', 'stdout', 'stderr', 'exitCode'].map((property) => ({
          object: 'process',
          property,
          message: 'The runner gets this from its host.',
        })),
      ],
    },
  },
);
