/** GitHub's prefixed tokens, and JSON Web Tokens such as Azure's. */
const TOKEN = /(?:gh[pousr]_|github_pat_)\w{16,}|eyJ[\w-]{10,}\.[\w.-]{10,}/g;
const PASSWORD_IN_URL = /:\/\/[^/\s:@]*:[^/\s@]+@/;
/** In a connection string or a query, such as `host=db password=…` or `?sig=…`. */
const PASSWORD_AS_PARAMETER =
  /(?<![a-z])(?:(?:ssl)?password|passwd|pwd|accountkey|sig|(?:access_|private_)?token)\s*=\s*[^\s&;]/i;
const SECRET_KEY =
  /(secret|password|token|credentials|(access|secret|private|client|customer|(?<!kms)encryption)key(pem)?|clientcertificate)$/;

export const USE_THE_ENVIRONMENT =
  'Remove it, and pass the credential in an environment variable such as GITHUB_TOKEN.';

export function holdsCredential(value: unknown): boolean {
  const text = JSON.stringify(value);
  return text.search(TOKEN) >= 0 || PASSWORD_IN_URL.test(text);
}

export function hideTokens(text: string): string {
  return text.replace(TOKEN, '***');
}

/** Judges the end of the name, so that `secret_suffix` and `token_file_path` pass. */
export function isSecretKey(key: string): boolean {
  return SECRET_KEY.test(key.toLowerCase().replace(/[_-]/g, ''));
}

/** The path of each key that is named like a secret or has one in its value, at any depth. */
export function secretKeyPaths(value: unknown): string[][] {
  if (typeof value !== 'object' || value === null) return [];
  return Object.entries(value).flatMap(([key, child]) =>
    isSecretKey(key) || (typeof child === 'string' && PASSWORD_AS_PARAMETER.test(child))
      ? [[key]]
      : secretKeyPaths(child).map((path) => [key, ...path]),
  );
}
