/** What the name of a team's folder or file says: an environment, a part of the layout, or neither. */

/** The first of each is how the others are read. */
const SYNONYMS = [
  ['dev', 'development', 'develop'],
  ['stage', 'staging', 'stg'],
  ['prod', 'production', 'prd'],
];
/** Names of environments that are also used for other things, such as a folder of tests. */
const OTHER_ENVIRONMENT =
  /^(canary|demo|integration|live|load|local|nonprod|perf|preprod|preview|qa|sandbox|test|testing|uat)$/;
const LAYOUT_WORDS = new Set(
  `app application apps applications argocd base bases chart charts cluster clusters config configs
  configuration deploy deployment deployments dist env environment environments envs files flux
  generated gitops helm infra infrastructure install k8s kube kubernetes kustomization kustomize
  manifest manifests microservices ops overlay overlays packages projects release releases rendered
  resources services spec specifications specs src value values yaml yamls yml`.split(/\s+/),
);

/** What a folder or branch for this environment may be called. */
export function spellingsOf(environment: string): string[] {
  const synonyms = SYNONYMS.find((names) => names.includes(environment)) ?? [];
  return [...new Set([environment, ...synonyms])];
}

export function wordsOf(name: string): string[] {
  return name.toLowerCase().match(/[a-z0-9]+/g) ?? [];
}

/** Whether a name, such as `kubernetes-manifests`, says nothing of an application. */
export function isLayoutName(name: string): boolean {
  return wordsOf(name).every((word) => LAYOUT_WORDS.has(word));
}

/** A name's words with one spelling for each environment. `non-prod` is not `prod`, and `prod2` is two words. */
function meaningOf(name: string): string[] {
  return wordsOf(name.replace(/(?<![a-z])(non|pre)[-_.]?prod(uction)?/gi, '$1prod'))
    .flatMap((word) => (LAYOUT_WORDS.has(word) ? word : word.split(/(?<=[a-z])(?=\d+$)/)))
    .map((word) => SYNONYMS.find((names) => names.includes(word))?.[0] ?? word);
}

/** `exact` for `production` and `values-prod`, and `partial` for `prod-eu`, if the environment is `prod`. */
export type Fit = 'exact' | 'partial' | undefined;

/** Reads names for the environments that they mention. */
export class EnvironmentNames {
  readonly #neutral: readonly string[];

  /** @param neutral Names whose words mean nothing here, such as the repository's. */
  constructor(
    readonly ours: readonly string[],
    neutral: readonly string[] = [],
  ) {
    this.#neutral = neutral.flatMap(meaningOf);
  }

  fit(name: string, environment: string): Fit {
    const wanted = meaningOf(environment);
    const words = meaningOf(name).filter((word) => wanted.includes(word) || !this.#isNeutral(word));
    const hasAll = wanted.every((word) => words.includes(word));
    const hasNoOther = words.length > 0 && words.every((word) => wanted.includes(word));
    if (hasAll && hasNoOther) return 'exact';
    return hasAll || (hasNoOther && words.some(isEnvironmentWord)) ? 'partial' : undefined;
  }

  /** Our environments and the usual three that a name fits, or fits exactly. */
  namedBy(name: string, fit?: 'exact'): string[] {
    const usual = SYNONYMS.filter((names) => !this.ours.some((one) => names.includes(one)));
    return [...this.ours, ...usual.map(([first = '']) => first)].filter((one) =>
      fit ? this.fit(name, one) === fit : this.fit(name, one),
    );
  }

  /** Whether a name may be that of any environment, ours or not. */
  mentionsOne(name: string): boolean {
    return (
      this.namedBy(name).length > 0 ||
      meaningOf(name).some((word) => OTHER_ENVIRONMENT.test(word) && !this.#isNeutral(word))
    );
  }

  /** What is left of a name without its environment, such as `config` of `config-prod`. */
  stemOf(name: string): string {
    const ours = this.ours.flatMap(meaningOf);
    return meaningOf(name)
      .filter((word) => !isEnvironmentWord(word) && !ours.includes(word))
      .join('-');
  }

  #isNeutral(word: string): boolean {
    return LAYOUT_WORDS.has(word) || this.#neutral.includes(word);
  }
}

function isEnvironmentWord(word: string): boolean {
  return OTHER_ENVIRONMENT.test(word) || SYNONYMS.some(([first]) => first === word);
}

/** Whether a name may be that of an environment with real users. */
export function mayBeProduction(name: string): boolean {
  return meaningOf(name).some((word) => ['prod', 'live', 'canary'].includes(word));
}
