/** Shorter values are no real credentials, and hiding them would garble ordinary words. */
const SHORTEST_SECRET = 8;

/** The credentials that one command has seen. */
export class Redactor {
  readonly #known = new Set<string>();

  constructor(env: NodeJS.ProcessEnv) {
    for (const [name, value] of Object.entries(env)) {
      if (/(TOKEN|SECRET|PASSWORD|ACCESS_KEY|CONN_STR)$/i.test(name)) this.conceal(value?.trim());
    }
  }

  /** Keeps a credential out of all later output, also in base64, as a Kubernetes Secret holds it. */
  conceal<T extends string | undefined>(secret: T): T {
    if (secret && secret.length >= SHORTEST_SECRET) {
      this.#known.add(secret).add(Buffer.from(secret).toString('base64').replace(/=+$/, ''));
    }
    return secret;
  }

  redact(text: string): string {
    return [...this.#known].reduce((safe, secret) => safe.replaceAll(secret, '[redacted]'), text);
  }
}
