import { ActionsEnvironmentVariable } from '@cdktf/provider-github/lib/actions-environment-variable/index.js';
import type { Construct } from 'constructs';
import { NEXT_ENVIRONMENT } from '../layout.js';
import { all, type Expression } from '../terraform/expressions.js';
import { OwnershipRecord } from './ownership-record.js';
import { EACH_KEY, Probe } from './probe.js';
import type { IRepository } from './repository.js';
import { repositoryVariable } from './variable.js';

export interface ChainLinkProps {
  readonly repository: IRepository;
  readonly from: string;
  readonly to: string;
  /** Whether the link is ours to write. */
  readonly when: Expression;
  /** Whether the repository can have GitHub environments. */
  readonly githubEnvironments: boolean;
  /** Whether the GitHub environment of `from` is ours, and so exists by the time it is needed. */
  readonly ownsEnvironment: Expression;
  readonly after: readonly string[];
}

/**
 * Says which environment follows `from`: in its GitHub environment where it has one, else in a
 * repository variable. Returns the addresses of both.
 */
export function chainLink(scope: Construct, props: ChainLinkProps): string[] {
  const { repository, from, to, after } = props;
  const enabled = all(props.when, String(props.githubEnvironments));
  const environment = new Probe(scope, 'next_holder', {
    repository,
    keys: [from],
    endpoint: `/environments/${EACH_KEY}`,
    when: enabled,
  });
  const inEnvironment = all(enabled, `(${environment.found} || ${props.ownsEnvironment})`);

  const record = new OwnershipRecord(scope, 'next', {
    repository,
    keys: [NEXT_ENVIRONMENT],
    endpoint: `/environments/${from}/variables/${EACH_KEY}`,
    when: inEnvironment,
    after,
  });
  const link = new ActionsEnvironmentVariable(record, 'variable', {
    provider: repository.provider,
    repository: repository.name,
    environment: from,
    variableName: EACH_KEY,
    value: to,
  });
  const fallback = repositoryVariable(scope, 'next_fallback', {
    repository,
    name: `${NEXT_ENVIRONMENT}_${from}`,
    value: to,
    when: all(props.when, `!${inEnvironment}`),
    after,
  });
  return [record.own(link).address, fallback.address];
}
