import { shellWord } from '../../base/command-line.js';
import type { KubeContext } from '../../config/kubeconfig.js';
import { type ErrorCode, KalypsoError, messageOf } from '../../base/errors.js';
import { isNetworkError, statusOf } from '../http.js';

/** Why a kubeconfig context did not answer, naming the file and entry to look at. */
export function explainContextFailure(
  error: unknown,
  { name, context, cluster, user }: KubeContext,
  hasKubectl: boolean,
): KalypsoError {
  const reason = messageOf(error);
  const status = statusOf(error);
  const problem = (code: ErrorCode, what: string, remedy: string): KalypsoError =>
    new KalypsoError({
      code,
      message: `${what}: ${reason}`,
      remedy: hasKubectl
        ? remedy
        : `${remedy} If the entry works elsewhere, install kubectl here, which reads more forms of it.`,
    });
  const correct = `Correct that entry, until \`kubectl --context ${shellWord(name)} get namespaces\` works.`;

  if (status === 401 || status === 403) {
    const what = `The cluster ${name} refuses the credentials of ${user}`;
    return problem('CLUSTER_FORBIDDEN', what, 'Sign in to it again, as an administrator.');
  }
  if (reason.includes('getting credentials'))
    return problem('KUBECONFIG_UNUSABLE', `The login plugin of ${user} failed`, correct);
  if (/x509|certificate/.test(reason) && isNetworkError(error))
    return problem('CLUSTER_UNREACHABLE', `The certificate does not fit ${cluster}`, correct);
  if (status === undefined && !isNetworkError(error))
    return problem('KUBECONFIG_UNUSABLE', `Cannot use ${context}`, correct);
  return problem(
    'CLUSTER_UNREACHABLE',
    `The cluster ${name} is unreachable at the server of ${cluster}`,
    'Check that it runs, and that this machine is in its network or its authorized IP ranges.',
  );
}
