import { DataGithubRestApi } from '@cdktf/provider-github/lib/data-github-rest-api/index.js';
import { Construct } from 'constructs';
import { dataAddress, declare, SELF } from '../terraform/logical-ids.js';
import { evaluate, type Expression, expressionOf, local } from '../terraform/expressions.js';
import type { IRepository } from './repository.js';

/** The key being probed or created, for use in an endpoint or argument. */
export const EACH_KEY = evaluate('each.key');

export interface ProbeProps {
  readonly repository: IRepository;
  /** The names of the resources to look for. */
  readonly keys: readonly string[];
  /** Their REST path, holding `EACH_KEY`. One that starts with `/` is below the repository. */
  readonly endpoint: string;
  /** Names from an `Inventory` that are known to exist, so that GitHub is not asked about them. */
  readonly listed?: Expression;
  /** Looks only while this holds. It may reach a resource only through a local value. */
  readonly when?: Expression;
}

/**
 * Asks GitHub, while planning, which of some resources exist. It must never gain `depends_on` or a
 * condition block: either would put the question off until apply.
 */
export class Probe extends Construct {
  /** The list of keys that were looked for. */
  readonly asked: Expression;
  /** The list of keys that exist. */
  readonly present: Expression;
  readonly found: Expression;

  constructor(scope: Construct, id: string, props: ProbeProps) {
    super(scope, id);
    const { repository, endpoint, listed, when = 'true' } = props;
    const keys = expressionOf(this, 'keys', [...props.keys]);
    this.asked = when === 'true' ? keys : `tolist(${when} ? ${keys} : [])`;
    const where = (test: Expression): Expression => `[for key in ${this.asked} : key if ${test}]`;
    const isListed = listed && `contains(${listed}, key)`;
    const answers = dataAddress(
      declare(
        new DataGithubRestApi(this, SELF, {
          provider: repository.provider,
          endpoint: endpoint.startsWith('/') ? `repos/${repository.fullName}${endpoint}` : endpoint,
        }),
        { for_each: evaluate(`toset(${isListed ? where(`!${isListed}`) : this.asked})`) },
      ),
    );
    // Provider 5.x hides failures. Any other status fails this lookup: unknown is never absent.
    const exists = '{ 200 = true, 404 = false }[answer.code]';
    const found = `[for key, answer in ${answers} : key if ${exists}]`;
    this.present = local(
      this,
      'present',
      evaluate(isListed ? `concat(${where(isListed)}, ${found})` : found),
    );
    this.found = `length(${this.present}) > 0`;
  }
}
