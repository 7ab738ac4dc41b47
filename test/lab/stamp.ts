const REQUEST_FILE = 'kalypso-promotion/requested/reconciler.yaml';
export const STAMP_FILE = 'kalypso-promotion/rendered/reconciler.yaml';

/** Whether the files of a GitOps commit prove that they were rendered from this commit of main. */
export function isStamped(files: Record<string, string>, commit: string): boolean {
  const stamp = files[STAMP_FILE] ?? '';
  return stamp.startsWith(`# ${commit} `) && stamp === files[REQUEST_FILE];
}
