import { type HealthLink, isFault } from '../../health/verdict.js';

/**
 * The first fault of each environment, starting from the end of the chain, where a fault costs most.
 * A fault in what all environments share explains theirs, and stands alone.
 */
export function leadingFaults(
  links: readonly HealthLink[],
  environments: readonly { readonly name: string; readonly ephemeral?: boolean }[],
): HealthLink[] {
  const faults = links.filter(isFault);
  const shared = faults.find(({ id }) => !id.includes(':'));
  if (shared) return [shared];
  const chain = environments.filter(({ ephemeral }) => !ephemeral).map(({ name }) => name);
  const environmentOf = ({ id }: HealthLink): string => id.slice(0, id.indexOf(':'));
  return [...new Set([...chain.toReversed(), ...faults.map(environmentOf)])].flatMap(
    (name) => faults.find((fault) => environmentOf(fault) === name) ?? [],
  );
}
