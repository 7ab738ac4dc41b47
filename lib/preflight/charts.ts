import { parse } from 'yaml';
import { FLUX_CHART, SCHEDULER_RELEASE } from '../../constructs/layout.js';
import { isNetworkError } from '../clients/http.js';
import { messageOf } from '../errors.js';
import { ADDRESS } from '../../constructs/terraform/state-addresses.js';
import type { CheckContext } from './result.js';

interface Index {
  readonly entries?: Readonly<Record<string, readonly { readonly version: string }[] | undefined>>;
}

/** Each chart that this run would fetch is where the configuration says. */
export async function checkChart(context: CheckContext, key: 'flux' | 'scheduler'): Promise<void> {
  const { config, state, result, services } = context;
  const { chartRepository, chartVersion } = config[key];
  const install = result.effective(config, `${key}.install`);
  const chart = key === 'flux' ? FLUX_CHART : SCHEDULER_RELEASE;
  const isCurrent =
    state.attributes(ADDRESS[key]).version === chartVersion &&
    state.attributes(ADDRESS[key]).repository === chartRepository;
  // A registry has no index, and Helm's provider looks there while planning, before any write.
  if (install === false || isCurrent || chartRepository.startsWith('oci:')) return;

  const url = `${chartRepository.replace(/\/+$/, '')}/index.yaml`;
  try {
    const index = parse(await services.http.text(url), { schema: 'failsafe' }) as Index | null;
    const versions = index?.entries?.[chart]?.map(({ version }) => version) ?? [];
    if (versions.includes(chartVersion.replace(/^v/, ''))) return;
    result.refuse(
      'CHART_UNAVAILABLE',
      `${url} has no ${chart} ${chartVersion}. It has: ${versions.slice(0, 5).join(', ') || 'none'}.`,
      `Correct ${key}.chartVersion or ${key}.chartRepository.`,
    );
  } catch (error) {
    result.refuse(
      'CHART_UNAVAILABLE',
      `The chart ${chart} cannot be read from ${url}: ${messageOf(error)}`,
      isNetworkError(error)
        ? `Check the network and any proxy, or name a mirror in ${key}.chartRepository.`
        : `Correct ${key}.chartRepository, or name a mirror there.`,
    );
  }
}
