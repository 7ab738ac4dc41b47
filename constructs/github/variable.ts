import { ActionsVariable } from '@cdktf/provider-github/lib/actions-variable/index.js';
import type { Construct } from 'constructs';
import { Token, Fn } from 'cdktf';
import type { Expression } from '../terraform/expressions.js';
import { Inventory } from './inventory.js';
import { OwnershipRecord } from './ownership-record.js';
import { EACH_KEY, type Probe } from './probe.js';
import type { IRepository } from './repository.js';

export interface VariableProps {
  readonly repository: IRepository;
  readonly name: string;
  readonly value: string;
  readonly when: Expression;
  readonly after: readonly string[];
}

/** An Actions variable of a repository, unless it has one of that name already. */
export function repositoryVariable(
  scope: Construct,
  id: string,
  props: VariableProps,
): { readonly address: string; readonly probe: Probe } {
  const { repository, name, value } = props;
  const record = new OwnershipRecord(scope, id, {
    ...props,
    // GitHub stores the name in upper case, and anything else would be a perpetual diff.
    keys: [Token.isUnresolved(name) ? Fn.upper(name) : name.toUpperCase()],
    endpoint: `/actions/variables/${EACH_KEY}`,
    listed: Inventory.of(repository)?.variables,
  });
  const { address } = record.own(
    new ActionsVariable(record, 'variable', {
      provider: repository.provider,
      repository: repository.name,
      variableName: EACH_KEY,
      value,
    }),
  );
  return { address, probe: record.probe };
}
