/** Shorter values are no real credentials, and hiding them would garble ordinary words. */
const SHORTEST_SECRET = 8;
/** Another program's password that is shorter than this may well be part of a name too. */
const SHORTEST_UNIQUE = 20;
const HIDDEN = '[redacted]';

/** The variables from which this program takes a credential. */
const OWN_VARIABLES = [
  /^(GITHUB|GH|GH_REPO|KALYPSO_\w+|AZURE)_TOKEN$/,
  /^TF_VAR_\w+_token$/,
  /^(ARM|AZURE)_CLIENT_(SECRET|CERTIFICATE_PASSWORD)$/,
  /^(ARM_OIDC|ARM_OIDC_REQUEST|ACTIONS_ID_TOKEN_REQUEST)_TOKEN$/,
];
const NAMED_LIKE_A_SECRET = /(TOKEN|SECRET|PASSWORD|ACCESS_KEY|CONN_STR)$/i;

/**
 * The credentials that one command has seen. Those that it uses itself are hidden everywhere. Other
 * variables reach the output only through a program that inherits them, such as Terraform, so they
 * are hidden only in what such a program prints. `POSTGRES_PASSWORD=postgres` then changes no data.
 */
export class Redactor {
  readonly #own = new Set<string>();
  readonly #inherited = new Set<string>();

  constructor(env: NodeJS.ProcessEnv) {
    for (const [name, value] of Object.entries(env)) {
      if (OWN_VARIABLES.some((pattern) => pattern.test(name))) this.conceal(value?.trim());
      else if (NAMED_LIKE_A_SECRET.test(name))
        for (const form of formsOf(value?.trim())) this.#inherited.add(form);
    }
  }

  /** Keeps a credential out of all later output. */
  conceal<T extends string | undefined>(secret: T): T {
    for (const form of formsOf(secret)) this.#own.add(form);
    return secret;
  }

  redact(text: string): string {
    return longestFirst(this.#own).reduce((safe, secret) => safe.replaceAll(secret, HIDDEN), text);
  }

  /** For what another program has printed. */
  redactOutput(text: string): string {
    return longestFirst(this.#inherited).reduce(hideInherited, this.redact(text));
  }
}

/** A secret as it is, and in base64, as a Kubernetes Secret holds it. */
function formsOf(secret = ''): string[] {
  if (secret.length < SHORTEST_SECRET) return [];
  return [secret, Buffer.from(secret).toString('base64').replace(/=+$/, '')];
}

/**
 * If one secret contains another, hiding the shorter first would leave part of the longer visible.
 */
function longestFirst(secrets: ReadonlySet<string>): string[] {
  return [...secrets].sort((one, other) => other.length - one.length);
}

function hideInherited(text: string, secret: string): string {
  return text.replaceAll(secret, (found, start: number) => {
    const neighbours = text.charAt(start - 1) + text.charAt(start + found.length);
    const isPartOfName = found.length < SHORTEST_UNIQUE && /[\w-]/.test(neighbours);
    return isPartOfName ? found : HIDDEN;
  });
}
