/** Pods that our copy of the baseline and the real API server must judge alike. */
const pod = (spec: object = {}, container: object = {}, metadata: object = {}) => ({
  apiVersion: 'v1',
  kind: 'Pod',
  metadata: { name: 'probe', ...metadata },
  spec: { containers: [{ name: 'web', image: 'web', ...container }], ...spec },
});
const context = (securityContext: object) => pod({}, { securityContext });
const sysctl = (name: string) => pod({ securityContext: { sysctls: [{ name, value: '1' }] } });

/** Each with what the baseline refuses in it, if anything. */
export const POD_SECURITY_CASES: [object, string?][] = [
  [pod({ volumes: [{ name: 'v', emptyDir: {} }], hostNetwork: false })],
  [pod({}, { ports: [{ containerPort: 80, hostPort: 0 }] })],
  [context({ runAsUser: 0, capabilities: { add: ['NET_BIND_SERVICE'] } })],
  [context({ seLinuxOptions: { type: 'container_t', level: 's0' } })],
  [sysctl('net.ipv4.tcp_keepalive_time')],
  [pod({ volumes: [{ name: 'v', hostPath: { path: '/' } }] }), 'a hostPath volume'],
  [pod({ hostNetwork: true }), 'hostNetwork'],
  [pod({ hostPID: true }), 'hostPID'],
  [pod({ hostIPC: true }), 'hostIPC'],
  [pod({}, { ports: [{ containerPort: 80, hostPort: 80 }] }), 'a hostPort'],
  [
    pod({
      initContainers: [
        { name: 'first', image: 'web', securityContext: { capabilities: { add: ['NET_ADMIN'] } } },
      ],
    }),
    'the capability NET_ADMIN',
  ],
  [context({ seccompProfile: { type: 'Unconfined' } }), 'an unconfined seccompProfile'],
  [context({ appArmorProfile: { type: 'Unconfined' } }), 'an unconfined appArmorProfile'],
  [context({ seLinuxOptions: { type: 'spc_t' } }), 'seLinuxOptions'],
  [sysctl('net.core.somaxconn'), 'the sysctl net.core.somaxconn'],
  [
    pod({}, { livenessProbe: { tcpSocket: { host: 'other', port: 1 } } }),
    'a probe of another host',
  ],
];
