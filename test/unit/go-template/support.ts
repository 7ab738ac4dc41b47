import {
  dict,
  GoMap,
  GoSlice,
  parseTemplate,
  parseYaml,
  render,
  stringMap,
  struct,
  TemplateError,
} from '../../../lib/go-template/index.js';

export const LABELS = { workload: 'shop', workspace: 'retail', 'app.kubernetes.io/tier': 'web' };
export const MANIFESTS = { repo: 'https://example.com/shop', path: './web' };

/** As the scheduler reads a ConfigMap's value. */
function configValue(text: string) {
  if (/^'.*'$/.test(text)) return text.slice(1, -1);
  const value = parseYaml(text);
  return value instanceof GoMap || value instanceof GoSlice ? value : text;
}

export const dataOf = (config: Record<string, string> = {}) =>
  struct('scheduler.dataType', {
    DeploymentTargetName: 'shop-web',
    Namespace: 'dev-edge-shop-web',
    Environment: 'dev',
    Workspace: 'retail',
    Workload: 'shop',
    Labels: stringMap(Object.entries(LABELS)),
    Manifests: stringMap(Object.entries(MANIFESTS)),
    ClusterType: 'edge',
    ConfigData: dict(Object.entries(config).map(([key, text]) => [key, configValue(text)])),
  });

export const rendered = (text: string, config?: Record<string, string>) =>
  render(parseTemplate(text), dataOf(config));

/** What `work` returns, or the TemplateError that it throws. Any other error fails the test. */
export function attempt<T>(work: () => T) {
  try {
    return work();
  } catch (error) {
    if (error instanceof TemplateError) return error;
    throw error;
  }
}

export const outcome = (text: string, config?: Record<string, string>) =>
  attempt(() => rendered(text, config));
