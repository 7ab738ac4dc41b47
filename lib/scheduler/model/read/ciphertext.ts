/** Recognizes what SOPS has encrypted. */
import { fieldAt, isBuiltIn, mapsIn, textAt } from './nested.js';

export const SECRET_ENCRYPTED = 'secret-encrypted';

export function holdsCiphertext(text: unknown): boolean {
  return typeof text === 'string' && text.includes('ENC[AES256_GCM,data:');
}

/** A custom resource with ciphertext is left to its operator, and a ConfigMap's file to its application. */
export function isEncrypted(object: unknown): boolean {
  if (!isBuiltIn(object)) return false;
  const values = [...mapsIn(fieldAt(object, 'data'), fieldAt(object, 'stringData'))].flatMap(
    (map) => Object.values(map),
  );
  return (
    holdsCiphertext(textAt(object, 'sops', 'mac')) ||
    (textAt(object, 'kind') === 'Secret' && values.some(holdsCiphertext))
  );
}
