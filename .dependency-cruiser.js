/** What each part of lib/ may import. Anything else is refused, and so is a cycle, of types too. */
const SERVICES = ['base/', 'config/', 'services/'];
const SCHEDULER = [...SERVICES, 'go-template/', 'scheduler/'];
const BOOTSTRAP = [...SCHEDULER, 'health/', 'bootstrap/'];
const FLEET = [...BOOTSTRAP, 'fleet/'];

const MAY_IMPORT = {
  'go-template/': ['go-template/'],
  'base/': ['base/'],
  'config/': ['base/', 'config/'],
  'services/': SERVICES,
  'scheduler/model/': ['base/', 'go-template/', 'scheduler/model/'],
  'scheduler/(?!model/)': SCHEDULER,
  'health/': [...SERVICES, 'scheduler/index.ts', 'health/'],
  'bootstrap/': BOOTSTRAP,
  'fleet/': FLEET,
  'commands/': FLEET,
  'host.ts': SERVICES,
  'runner.ts': [...FLEET, 'commands/', 'host.ts'],
  'cli(.ts|/)': ['base/', 'config/', 'scheduler/text/', 'runner.ts', 'cli/'],
};

const inLib = (parts) => `^lib/(${parts.join('|')})`;

export default {
  allowedSeverity: 'error',
  allowed: [
    ...Object.entries(MAY_IMPORT).map(([part, others]) => ({
      from: { path: inLib([part]) },
      to: { path: inLib(others) },
    })),
    { from: { path: '^main.ts' }, to: {} },
    { from: {}, to: { pathNot: '^lib/' } },
  ],
  forbidden: [
    { name: 'no-cycle', severity: 'error', from: {}, to: { circular: true } },
    {
      name: 'model-reads-nothing',
      severity: 'error',
      from: { path: '^lib/scheduler/model/' },
      to: {
        path: '^(fs|child_process|process|net|https?|os)(/|$)|node_modules/(execa|undici|@octokit)/',
      },
    },
    {
      name: 'checks-write-nothing',
      severity: 'error',
      from: { path: '^lib/(bootstrap/preflight|fleet/members/checks)/' },
      to: { path: '^lib/bootstrap/(apply|journal|remove)/', reachable: true },
    },
  ],
  options: {
    tsPreCompilationDeps: true,
    doNotFollow: { path: 'node_modules' },
    enhancedResolveOptions: {
      exportsFields: ['exports'],
      conditionNames: ['import', 'node', 'default'],
    },
  },
};
