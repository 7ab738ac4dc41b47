import { randomBytes } from 'node:crypto';
import { readFileSync, renameSync, writeFileSync } from 'node:fs';
import { writeFile } from 'node:fs/promises';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { parse, stringify } from 'yaml';
import type { Certificates } from '../certificates.js';
import { listen, LOOPBACK } from '../http.js';
import { tool } from '../tools.js';
import { KubernetesApi, NAMESPACES } from './client.js';
import { freePorts, startDaemon } from './daemon.js';

export interface Cluster {
  name: string;
  api: KubernetesApi;
  token: string;
  etcdUrl: string;
  kubeconfigFile: string;
  kubeconfig(name: string, options?: { user?: object; unreachable?: boolean }): object;
  stop(): Promise<void>;
}

export const FIRST_CLUSTER = 'lab';
/** Each with its account. Without `clusterrole-aggregation`, the role `admin` would have no rules. */
const CONTROLLERS = {
  namespace: 'namespace-controller',
  garbagecollector: 'generic-garbage-collector',
  serviceaccount: 'service-account-controller',
  'clusterrole-aggregation': 'clusterrole-aggregation-controller',
  deployment: 'deployment-controller',
  replicaset: 'replicaset-controller',
  statefulset: 'statefulset-controller',
  daemonset: 'daemon-set-controller',
  job: 'job-controller',
  'pvc-protection': 'pvc-protection-controller',
};
const START_LIMIT_MS = 120_000;
const base64 = (text: string) => Buffer.from(text).toString('base64');

/**
 * Real etcd, API server and controller manager, with no node. A later cluster keeps its objects in
 * the etcd of the `first`, under a prefix of its own, and has the same administrator.
 */
export async function startCluster(
  dir: string,
  certificates: Certificates,
  { name = FIRST_CLUSTER, first }: { name?: string; first?: Cluster } = {},
): Promise<Cluster> {
  const { authority, server, client } = certificates;
  const deadEnd = await listen(createServer((socket) => socket.destroy()));
  const [etcdPort, peerPort, port] = await freePorts(3);
  const etcdUrl = first?.etcdUrl ?? `http://${LOOPBACK}:${etcdPort}`;
  const peerUrl = `http://${LOOPBACK}:${peerPort}`;
  const api = new KubernetesApi(`https://${LOOPBACK}:${port}`, certificates);
  const token = first?.token ?? randomBytes(16).toString('hex');

  const kubeconfig: Cluster['kubeconfig'] = (name, { user, unreachable } = {}) => {
    const url = unreachable ? `https://${LOOPBACK}:${deadEnd.port}` : api.url;
    const administrator = {
      'client-certificate-data': base64(client.cert),
      'client-key-data': base64(client.key),
      token,
    };
    return {
      apiVersion: 'v1',
      kind: 'Config',
      clusters: [
        { name, cluster: { server: url, 'certificate-authority-data': base64(authority.cert) } },
      ],
      users: [{ name, user: user ?? administrator }],
      contexts: [{ name, context: { cluster: name, user: name } }],
      'current-context': name,
    };
  };
  const kubeconfigFile = join(dir, 'kubeconfig');
  const tokenFile = join(dir, 'tokens.csv');
  await writeFile(kubeconfigFile, stringify(kubeconfig(name), { lineWidth: 0 }), { mode: 0o600 });
  await writeFile(tokenFile, `${token},lab-admin,1,system:masters\n`);

  const startEtcd = () =>
    startDaemon(dir, tool('etcd'), {
      'data-dir': join(dir, 'etcd'),
      'listen-client-urls': etcdUrl,
      'advertise-client-urls': etcdUrl,
      'listen-peer-urls': peerUrl,
      'initial-advertise-peer-urls': peerUrl,
      'initial-cluster': `default=${peerUrl}`,
      'heartbeat-interval': 40,
      'election-timeout': 200,
      'unsafe-no-fsync': true,
    });
  const daemons = [
    ...(first ? [] : [startEtcd()]),
    startDaemon(dir, tool('kube-apiserver'), {
      'etcd-servers': etcdUrl,
      'etcd-prefix': `/${name}`,
      'bind-address': LOOPBACK,
      'advertise-address': LOOPBACK,
      'secure-port': port!,
      'endpoint-reconciler-type': 'none',
      'service-cluster-ip-range': '10.0.0.0/24',
      'tls-cert-file': server.certFile,
      'tls-private-key-file': server.keyFile,
      'client-ca-file': authority.certFile,
      'token-auth-file': tokenFile,
      'authorization-mode': 'RBAC',
      'service-account-issuer': api.url,
      'service-account-key-file': server.certFile,
      'service-account-signing-key-file': server.keyFile,
    }),
  ];
  const stop = async () => {
    api.close();
    await Promise.all([deadEnd, ...daemons].map((part) => part.stop()));
  };
  const waitFor = async (path: string) => {
    const deadline = Date.now() + START_LIMIT_MS;
    while (!(await api.get(path).catch(() => undefined))) {
      const dead = daemons.find((daemon) => daemon.hasExited());
      if (dead || Date.now() > deadline) {
        await stop();
        throw new Error(`Kubernetes did not start:\n${(dead ?? daemons.at(-1)!).lastLines()}`);
      }
      await sleep(100);
    }
  };

  await waitFor('/readyz');
  daemons.push(
    startDaemon(dir, tool('kube-controller-manager'), {
      kubeconfig: kubeconfigFile,
      controllers: Object.keys(CONTROLLERS).join(),
      // As on AKS and with kubeadm, so that an admission policy can tell the controllers apart.
      'use-service-account-credentials': true,
      'secure-port': 0,
      'leader-elect': false,
      'kube-api-qps': 200,
      'kube-api-burst': 400,
    }),
  );
  await waitFor(`${NAMESPACES}/default/serviceaccounts/default`);
  for (const account of Object.values(CONTROLLERS))
    await waitFor(`${NAMESPACES}/kube-system/serviceaccounts/${account}`);
  return { name, api, token, etcdUrl, kubeconfigFile, kubeconfig, stop };
}

/** Adds the one context of `added` to a kubeconfig file. The current context stays as it is. */
export function addContext(file: string, added: any): void {
  // Synchronous and by renaming, so that neither another call nor a reader sees half a change.
  const kubeconfig = parse(readFileSync(file, 'utf8'));
  for (const list of ['clusters', 'users', 'contexts']) {
    const others = kubeconfig[list].filter(({ name }: any) => name !== added[list][0].name);
    kubeconfig[list] = [...others, ...added[list]];
  }
  writeFileSync(`${file}.new`, stringify(kubeconfig, { lineWidth: 0 }), { mode: 0o600 });
  renameSync(`${file}.new`, file);
}
