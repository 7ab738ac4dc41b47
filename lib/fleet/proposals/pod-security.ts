/** The `baseline` of Kubernetes' Pod Security Standards, as far as manifests show it. */
import { isRecord } from '../../scheduler/model/read/documents.js';
import { mapsIn } from '../../scheduler/model/read/nested.js';

type Fields = Record<string, unknown>;

const CAPABILITIES = [
  ...['AUDIT_WRITE', 'CHOWN', 'DAC_OVERRIDE', 'FOWNER', 'FSETID', 'KILL', 'MKNOD'],
  ...['NET_BIND_SERVICE', 'SETFCAP', 'SETGID', 'SETPCAP', 'SETUID', 'SYS_CHROOT'],
];
const SYSCTLS =
  /^(kernel\.shm_rmid_forced|net\.ipv4\.(ip_local_(port_range|reserved_ports)|ip_unprivileged_port_start|ping_group_range|tcp_(syncookies|fin_timeout|keepalive_(time|intvl|probes)|[rw]mem)))$/;
const SELINUX_TYPES = /^(container(_init|_kvm|_engine)?_t)?$/;
const APPARMOR_ANNOTATION = 'container.apparmor.security.beta.kubernetes.io/';

const fieldsOf = (value: unknown): Fields => (isRecord(value) ? value : {});
const listOf = (value: unknown): unknown[] => (Array.isArray(value) ? value : []);
const textOf = (value: unknown): string => (typeof value === 'string' ? value : '');

/** A pod and each of its containers have a security context of the same shape. */
function contextFaults(context: Fields): (string | false)[] {
  const { user, role, type } = fieldsOf(context.seLinuxOptions);
  return [
    context.privileged === true && 'privileged',
    fieldsOf(context.windowsOptions).hostProcess === true && 'hostProcess',
    context.procMount === 'Unmasked' && 'procMount',
    (Boolean(user) || Boolean(role) || !SELINUX_TYPES.test(textOf(type))) && 'seLinuxOptions',
    ...['seccompProfile', 'appArmorProfile'].map(
      (key) => fieldsOf(context[key]).type === 'Unconfined' && `an unconfined ${key}`,
    ),
    ...listOf(fieldsOf(context.capabilities).add)
      .map(textOf)
      .map((name) => !CAPABILITIES.includes(name) && `the capability ${name}`),
    ...listOf(context.sysctls)
      .map((one) => textOf(fieldsOf(one).name))
      .map((name) => !SYSCTLS.test(name) && `the sysctl ${name}`),
  ];
}

function podFaults({ metadata, spec: given }: Fields): (string | false)[] {
  const spec = fieldsOf(given);
  const containers = [spec.containers, spec.initContainers].flatMap(listOf).map(fieldsOf);
  const probes = [...mapsIn(containers)].flatMap(({ httpGet, tcpSocket }) => [httpGet, tcpSocket]);
  return [
    ...['hostNetwork', 'hostPID', 'hostIPC'].map((key) => spec[key] === true && key),
    listOf(spec.volumes).some((one) => isRecord(fieldsOf(one).hostPath)) && 'a hostPath volume',
    containers.flatMap(({ ports }) => listOf(ports)).some((one) => fieldsOf(one).hostPort) &&
      'a hostPort',
    probes.some((one) => fieldsOf(one).host) && 'a probe of another host',
    Object.entries(fieldsOf(fieldsOf(metadata).annotations)).some(
      ([key, value]) => key.startsWith(APPARMOR_ANNOTATION) && value === 'unconfined',
    ) && 'an unconfined appArmorProfile',
    ...[spec, ...containers].flatMap((one) => contextFaults(fieldsOf(one.securityContext))),
  ];
}

/** What the pods of one object ask for that the baseline forbids. */
export function baselineFaults(object: unknown): string[] {
  const pods = [...mapsIn(object)].filter(({ spec }) => Array.isArray(fieldsOf(spec).containers));
  return [...new Set(pods.flatMap(podFaults).filter((fault) => fault !== false))];
}
