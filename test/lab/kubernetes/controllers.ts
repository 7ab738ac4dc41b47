import type { Sandbox } from '../environment.js';
import type { GitHub } from '../github/model.js';
import type { Listener } from '../http.js';
import type { Service } from '../traffic.js';
import {
  ALERTS,
  ApiError,
  CRDS,
  DEPLOYMENTS,
  GIT_REPOSITORIES,
  KUSTOMIZATIONS,
  PODS,
  SECRETS,
} from './client.js';
import type { Cluster } from './cluster.js';
import { freePorts } from './daemon.js';
import { EventRecorder } from './events.js';
import { Informers } from './informers.js';
import { runKubelet, type StuckPods } from './kubelet.js';
import { KustomizeController } from './kustomize-controller.js';
import { NotificationController } from './notification-controller.js';
import { controllersIn, RealController, type ControllerName } from './real-controllers.js';
import { ASSIGNMENTS, Scheduler, SCHEDULER_COLLECTIONS } from './scheduler.js';
import type { Scheduling } from './scheduling.js';
import { SourceController } from './source-controller.js';

const WATCHED = [
  PODS,
  DEPLOYMENTS,
  SECRETS,
  CRDS,
  GIT_REPOSITORIES,
  KUSTOMIZATIONS,
  ALERTS,
  ASSIGNMENTS,
  ...SCHEDULER_COLLECTIONS,
];
const DEPLOYMENT_NAMES: Record<ControllerName, RegExp> = {
  'kalypso-scheduler': /kalypso-scheduler.*-controller-manager$/,
  'source-controller': /^source-controller$/,
  'kustomize-controller': /^kustomize-controller$/,
  'helm-controller': /^helm-controller$/,
  'notification-controller': /^notification-controller$/,
};
const RESYNC_MS = 2000;
/** Lets a burst of events share one pass. */
const GATHER_MS = 100;

/** What the controllers of every cluster share. */
export interface Surroundings {
  github: GitHub;
  githubApi: Service;
  /** A folder of binaries, each of which takes the place of its stand-in. */
  binaries?: string;
  /** Caps each Kustomization's `timeout`. */
  healthTimeoutSeconds?: number;
}

export type Controllers = ReturnType<typeof startControllers>;

/** Runs one cluster's kubelet and controllers: a pass after every change, and now and then. */
export function startControllers(cluster: Cluster, sandbox: Sandbox, surroundings: Surroundings) {
  const informers = new Informers(cluster.api, wake);
  const { api } = informers;
  const { github, githubApi, binaries } = surroundings;
  const real = new Map(
    binaries
      ? controllersIn(binaries).map((name) => [
          name,
          new RealController(name, binaries, cluster, sandbox, eventsPort),
        ])
      : [],
  );
  const events = new EventRecorder(api);
  const source = new SourceController(api, github);
  const kustomize = new KustomizeController(api, source.artifacts, sandbox, events, surroundings);
  const notifications = new NotificationController(api, githubApi, events);
  const scheduler = new Scheduler(api);
  const crashes = new Set<string>();
  let stuckPods: StuckPods[] = [];
  let scheduling: Scheduling | undefined;
  let receiver: Listener | undefined;
  let port: number | undefined;
  let isPaused = false;
  let isStopped = false;
  let isQueued = false;
  let passes = Promise.resolve();

  /** Where real controllers post events: to the real notification-controller, or for its stand-in. */
  async function eventsPort(): Promise<number> {
    if (real.has('notification-controller')) return (port ??= (await freePorts(1))[0]!);
    return (receiver ??= await events.receive(wake)).port;
  }

  async function pass(): Promise<void> {
    for (const collection of [...WATCHED, ...(scheduling?.collections ?? [])])
      informers.watch(collection);
    await runKubelet(api, stuckPods);
    if (isPaused) return;
    const deployments = await api.list(DEPLOYMENTS);
    const available = (name: ControllerName) =>
      deployments.find(
        ({ metadata, status }) =>
          DEPLOYMENT_NAMES[name].test(metadata.name) && status.availableReplicas > 0,
      );
    for (const [name, controller] of real) await controller.follow(available(name));

    const standsIn = (name: ControllerName) => !real.has(name) && available(name);
    if (standsIn('kalypso-scheduler')) await scheduler.run();
    else scheduler.forget();
    if (standsIn('source-controller')) await source.run();
    const applier = standsIn('kustomize-controller');
    if (applier) {
      if (real.has('source-controller')) await source.adoptArtifacts();
      await kustomize.run(applier);
    } else kustomize.forget();
    if (standsIn('notification-controller')) await notifications.run();
    const operator = standsIn('kalypso-scheduler');
    if (operator) await scheduling?.run(operator.metadata.namespace);
  }

  function wake(): void {
    if (isQueued || isStopped) return;
    isQueued = true;
    passes = passes.then(async () => {
      await new Promise((resolve) => setTimeout(resolve, GATHER_MS));
      isQueued = false;
      if (isStopped) return;
      await pass().catch((error) => {
        // Conflicts and broken connections heal on the next pass. Anything else is a bug here.
        if (!(error instanceof ApiError) && !error.code) crashes.add(`a pass: ${error.stack}`);
      });
    });
  }

  const resync = setInterval(wake, RESYNC_MS);
  github.on('change', wake);
  wake();

  return {
    crashes,
    controls: {
      async enablePullRequests(): Promise<void> {
        // Loaded here, so that other labs start without the product's model.
        scheduling ??= new (await import('./scheduling.js')).Scheduling(api, github);
        wake();
      },
      async pauseControllers(): Promise<void> {
        isPaused = true;
        await passes;
        real.forEach((controller) => controller.signal('SIGSTOP'));
      },
      resumeControllers(): void {
        real.forEach((controller) => controller.signal('SIGCONT'));
        isPaused = false;
        wake();
      },
      async controllerLogs(): Promise<Record<string, string>> {
        const logs = [...real].map(async ([name, controller]) => [name, await controller.log()]);
        return Object.fromEntries(await Promise.all(logs));
      },
      holdPods(pods: StuckPods): void {
        stuckPods.push({ ...pods, name: new RegExp(pods.name).source });
      },
      releasePods(): void {
        stuckPods = [];
        wake();
      },
    },
    async stop(): Promise<void> {
      isStopped = true;
      clearInterval(resync);
      await passes;
      for (const controller of real.values()) await controller.stop();
      await receiver?.stop();
    },
  };
}
