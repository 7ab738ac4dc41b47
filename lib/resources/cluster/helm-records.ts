import { gunzipSync, gzipSync } from 'node:zlib';
import { parse } from 'yaml';
import { MARK_HELM_VALUE } from '../../../constructs/marks.js';
import { SECRETS } from '../../clients/kinds.js';
import type { KubeObject, Kubernetes } from '../../clients/kubernetes.js';

/** One revision of a release, which Helm keeps in a Secret. Its values hold tokens and stay here. */
export interface Revision {
  readonly secret: KubeObject['metadata'];
  readonly status: string;
  /** In seconds since 1970, as Terraform's state has it. */
  readonly firstDeployed: string;
  readonly mark?: string;
  /** The YAML of its objects, hooks and CRDs. */
  readonly manifests: readonly string[];
}

interface Stored {
  readonly info: { readonly status: string; readonly first_deployed: string };
  readonly config?: Readonly<Record<string, string | undefined>>;
  readonly manifest?: string;
  readonly hooks?: readonly { readonly manifest: string }[];
  readonly chart: { readonly files?: readonly { name: string; data: string }[] | null };
}

const decode = (base64: string): Buffer => Buffer.from(base64, 'base64');

type Secret = KubeObject & { readonly data: { readonly release: string } };

function readRecord({ data }: Secret): Stored {
  return JSON.parse(gunzipSync(decode(decode(data.release).toString())).toString()) as Stored;
}

/** Helm refuses to go on from a pending revision, and upgrades from a failed one. */
export async function markAsFailed(
  kubernetes: Kubernetes,
  { secret, status }: Revision,
): Promise<void> {
  const { namespace, name, uid } = secret;
  const found = await kubernetes.get<Secret>(SECRETS, namespace, name);
  const stored = found && readRecord(found);
  if (stored?.info.status !== status) return;
  const json = JSON.stringify({ ...stored, info: { ...stored.info, status: 'failed' } });
  await kubernetes.patch(SECRETS, namespace, name, {
    metadata: { uid, labels: { status: 'failed' } },
    data: { release: btoa(gzipSync(json).toString('base64')) },
  });
}

/** Oldest first, and empty when there is no such release. */
export async function revisionsOf(
  kubernetes: Kubernetes,
  namespace: string | undefined,
  release: string,
): Promise<Revision[]> {
  const secrets = await kubernetes.list<Secret>(SECRETS, namespace, `owner=helm,name=${release}`);
  const version = ({ metadata }: Secret): number => Number(metadata.labels?.version);
  return secrets
    .sort((one, other) => version(one) - version(other))
    .map((secret) => {
      const { info, config, manifest = '', hooks = [], chart } = readRecord(secret);
      const crds = chart.files?.filter(({ name }) => name.startsWith('crds/')) ?? [];
      return {
        secret: secret.metadata,
        status: info.status,
        firstDeployed: String(Math.floor(Date.parse(info.first_deployed) / 1000)),
        mark: config?.[MARK_HELM_VALUE],
        manifests: [
          manifest,
          ...hooks.map((hook) => hook.manifest),
          ...crds.map((crd) => decode(crd.data).toString()),
        ],
      };
    });
}

export interface ReleaseObject {
  readonly kind: string;
  readonly name: string;
  /** The release's own, unless the manifest names another. */
  readonly namespace?: string;
  /** For a Flux sync, whether what it has applied stays when it is deleted. */
  readonly orphans?: boolean;
}

type Manifest = KubeObject<{ deletionPolicy?: string } | undefined> & { readonly kind: string };

/** What Helm made for a release's last revision, with its records of every revision. */
export function objectsOf(revisions: readonly Revision[]): ReleaseObject[] {
  const last = revisions.at(-1);
  const documents = last?.manifests.flatMap((text) => text.split(/^---.*$/m)) ?? [];
  return [
    ...revisions.map(({ secret: { name, namespace } }) => ({ kind: 'Secret', name, namespace })),
    ...documents.flatMap((text) => {
      const object = parse(text, { uniqueKeys: false }) as Manifest | null;
      if (!object) return [];
      const { name, namespace = last?.secret.namespace } = object.metadata;
      const orphans = object.spec?.deletionPolicy === 'Orphan';
      return { kind: object.kind, name, namespace, orphans };
    }),
  ];
}
