import { DataGithubRestApi } from '@cdktf/provider-github/lib/data-github-rest-api/index.js';
import { Construct } from 'constructs';
import { dataAddress, declare, SELF } from '../terraform/logical-ids.js';
import { evaluate, type Expression, expressionOf, local } from '../terraform/expressions.js';
import type { IRepository } from './repository.js';

/** The key being probed or created, for use in an endpoint or argument. */
export const EACH_KEY = evaluate('each.key');

/** Where to look for a resource. */
export type Lookup =
  /** Its REST path, holding `EACH_KEY`. One that starts with `/` is below the repository. */
  | { readonly endpoint: string }
  /** One of the lists of `Inventory`, which costs no call of its own. */
  | { readonly listing: Expression };

export type ProbeProps = Lookup & {
  readonly repository: IRepository;
  /** The names of the resources to look for. */
  readonly keys: readonly string[];
  /** Looks only while this holds. It may reach a resource only through a local value. */
  readonly when?: Expression;
};

/**
 * Finds out, while planning, which of some resources exist on GitHub. It must never gain
 * `depends_on` or a condition block: either would put the question off until apply.
 */
export class Probe extends Construct {
  /** The list of keys that were looked for. */
  readonly asked: Expression;
  /** The list of keys that exist. */
  readonly present: Expression;
  readonly found: Expression;

  constructor(scope: Construct, id: string, props: ProbeProps) {
    super(scope, id);
    const { when = 'true' } = props;
    const keys = expressionOf(this, 'keys', [...props.keys]);
    const wanted = when === 'true' ? keys : `${when} ? ${keys} : []`;
    let present: Expression;
    if ('listing' in props) {
      this.asked = when === 'true' ? keys : `(${wanted})`;
      present = `[for key in ${this.asked} : key if contains(${props.listing}, key)]`;
    } else {
      const answers = this.#ask(props.repository, props.endpoint, wanted);
      // Provider 5.x hides failures. Any other status fails this lookup: unknown is never absent.
      const exists = '{ 200 = true, 404 = false }[answer.code]';
      this.asked = `keys(${answers})`;
      present = `[for key, answer in ${answers} : key if ${exists}]`;
    }
    this.present = local(this, 'present', evaluate(present));
    this.found = `length(${this.present}) > 0`;
  }

  #ask({ provider, fullName }: IRepository, path: string, keys: Expression): Expression {
    const endpoint = path.startsWith('/') ? `repos/${fullName}${path}` : path;
    const answers = new DataGithubRestApi(this, SELF, { provider, endpoint });
    return dataAddress(declare(answers, { for_each: evaluate(`toset(${keys})`) }));
  }
}
