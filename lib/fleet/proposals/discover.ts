/** The GitOps repository and the chain: as the settings give them, or else as the control plane has them. */
import { fullName, type RepositoryAddress } from '../../../constructs/github/repository-address.js';
import { DECLARATIONS_FOLDER } from '../../../constructs/layout.js';
import { PROMOTION_ANNOTATION, PROMOTION_FILE } from '../../../constructs/promotion-layout.js';
import { refuse } from '../../base/errors.js';
import type { Warning } from '../../base/io.js';
import { inUsualOrder } from '../../bootstrap/preflight/github/chain.js';
import type { LoadedConfig } from '../../config/load.js';
import { isComplete } from '../../config/settings.js';
import { addressIn } from '../../scheduler/model/read/addresses.js';
import { type Manifest, validOfKind } from '../../scheduler/model/read/manifest.js';
import type { Spec } from '../../scheduler/model/read/schemas.js';
import { readLink } from '../../services/github/links.js';
import { repositoriesOf } from '../../services/github/repositories.js';
import { unlessHidden } from '../../services/http.js';
import type { Draft, Folder } from './draft.js';

type Declaration = Manifest<Spec<'Environment'>>;

function folderOf(draft: Draft, { spec: { controlPlane } }: Declaration): Folder {
  const { repo, branch, path } = controlPlane;
  return { repository: addressIn(repo) ?? draft.controlPlane, branch, path };
}

/** What Flux applies from an environment's own branch. */
export async function objectsOf(draft: Draft, declaration: Declaration): Promise<Manifest[]> {
  const sync = await draft.syncIfAllowed(folderOf(draft, declaration));
  return [...(sync?.manifests ?? [])];
}

/** A developer's fork declares the environments too, but has none of the pull requests and statuses. */
export async function requireOriginal(draft: Draft, loaded: LoadedConfig): Promise<void> {
  if (isComplete(loaded)) return;
  const references = (await draft.declarations()).map(({ spec }) => spec.controlPlane);
  const original = addressIn(references[0]?.repo ?? '');
  if (!original || references.some((one) => draft.remote.isOwn(one))) return;
  refuse(
    'CONTROL_PLANE_INVALID',
    `The environments of ${fullName(draft.controlPlane)} are read from ${fullName(original)}, as in a fork.`,
    `Run this with --control-plane-repo ${fullName(original)}.`,
  );
}

export async function gitopsOf(
  draft: Draft,
  { config, given }: LoadedConfig,
): Promise<RepositoryAddress> {
  if (config.repositories.create || 'repositories.gitops' in given)
    return (await repositoriesOf(config, draft.github)).gitops;
  for (const declaration of await draft.declarations()) {
    const [destination] = validOfKind(await objectsOf(draft, declaration), 'GitOpsRepo');
    const address = addressIn(destination?.spec.repo ?? '');
    if (address) return address;
  }
  return refuse(
    'CONTROL_PLANE_INVALID',
    `No environment of ${fullName(draft.controlPlane)} names a GitOps repository.`,
    'Check that this is the control plane, or add --gitops-repo <owner>/<name>.',
  );
}

/** The declared environments that a commit is promoted through, in order. */
export async function chainOf(
  draft: Draft,
  { config, given }: LoadedConfig,
): Promise<{ readonly chain: string[]; readonly warnings: Warning[] }> {
  const declarations = await draft.declarations();
  const declared = inUsualOrder(declarations.map(({ name }) => name));
  if ('environments' in given) {
    const listed = config.environments.filter(({ ephemeral }) => !ephemeral);
    const chain = listed.map(({ name }) => name).filter((name) => declared.includes(name));
    return { chain, warnings: [] };
  }
  if (declared.length < 2) return { chain: declared, warnings: [] };

  const variable = (from?: string): Promise<string | undefined> =>
    unlessHidden(readLink(draft.github, draft.controlPlane, from).then((link) => link?.to ?? ''));
  const [first, recorded] = await Promise.all([variable(), recordedLinks(draft, declarations)]);
  const chain: string[] = [];
  // Empty at the end of the chain, and undefined where nothing says what follows.
  const next = async (from: string): Promise<string | undefined> => {
    const to = first === undefined ? undefined : await variable(from);
    // A brought control plane can keep its links in secrets, and then no variable leads on from the first.
    return to || (recorded.get(from) ?? (chain.length > 1 ? to : undefined));
  };
  const led = [...recorded.values()];
  const start = first || declared.find((one) => recorded.has(one) && !led.includes(one));
  let name = start ?? declared[0];
  while (name && declared.includes(name) && !chain.includes(name)) {
    chain.push(name);
    name = chain.length < declared.length ? await next(name) : '';
  }
  if (start && name === '') return { chain, warnings: [] };
  const guessed = [...new Set([...chain, ...declared])];
  return { chain: guessed, warnings: first === undefined ? [guessWarning(guessed)] : [] };
}

/**
 * The link that cd.yaml recorded with each environment's pin, which those who may not read Actions
 * variables can read. As in `recorded_next` of chain.py, it counts until an environment comes or goes.
 */
async function recordedLinks(
  draft: Draft,
  declarations: readonly Declaration[],
): Promise<Map<string, string>> {
  const paths = [...((await draft.read(draft.main))?.snapshot.files.keys() ?? [])];
  const entries = paths.map((path) => path.split('/'));
  const names = entries.filter(([top]) => top === DECLARATIONS_FOLDER).map(([, name]) => name);
  const now = [...new Set(names)].sort().join(' ');
  const record = new RegExp(`${PROMOTION_ANNOTATION}: .?[0-9a-f]+ to (\\w+), next=([a-z0-9]*)`);
  const reading = declarations.map(async (declaration): Promise<[string, string][]> => {
    const text = (await draft.text(folderOf(draft, declaration), PROMOTION_FILE)) ?? '';
    const [, environment, next = ''] = record.exec(text) ?? [];
    const then = /kalypso\.io\/environments: "(.*)"/.exec(text)?.[1] ?? now;
    return environment === declaration.name && then === now ? [[environment, next]] : [];
  });
  return new Map((await Promise.all(reading)).flat());
}

function guessWarning(chain: readonly string[]): Warning {
  return {
    code: 'ACCESS_UNKNOWN',
    message: `The order ${chain.join(', ')} is a guess, because the token may not read the control plane's Actions variables.`,
    remedy: 'If it is wrong, add --environments <list>, or give the token Variables read.',
  };
}
