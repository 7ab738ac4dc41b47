import { repositoriesOf } from '../services/github/repositories.js';
import type { Invocation } from '../base/invocation.js';
import { connect } from '../services/connect.js';
import { readSettings, requireComplete } from '../config/settings.js';
import { writeManual } from '../fleet/manual/write.js';
import { refuse } from '../base/errors.js';

export async function manual(invocation: Invocation): Promise<{ readonly file: string }> {
  const loaded = requireComplete(readSettings(invocation));
  // A saved file names the owners, so that no credential is needed and none is asked for.
  const { io } = invocation;
  const unattended = { ...invocation, io: { ...io, prompts: undefined } };
  const { services } = await connect(unattended, loaded.config);
  const repositories = await repositoriesOf(loaded.config, services.github);
  const file = await writeManual(loaded, repositories, invocation);
  if (file === undefined)
    refuse('EXPORT_CONFLICT', 'The manual would overwrite another file.', 'Move that file away.');
  return { file };
}
