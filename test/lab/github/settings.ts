import sodium from 'libsodium-wrappers';
import { created, NO_CONTENT, ok, type Routes } from '../http.js';
import { putValue, type Label, type Value } from './model.js';
import {
  notFound,
  page,
  refuse,
  requireFields,
  type RepositoryCall,
  type RepositoryRoute,
} from './replies.js';
import { requireValidName, variableRoutes } from './variables.js';

await sodium.ready;
const KEY_ID = '568250167242549743';
const { publicKey, privateKey } = sodium.crypto_box_keypair();

function unseal({ key_id, encrypted_value }: any): string {
  if (key_id !== KEY_ID) refuse(422, 'Bad request - key_id is not the current key');
  try {
    const sealed = sodium.from_base64(encrypted_value, sodium.base64_variants.ORIGINAL);
    return sodium.crypto_box_seal_open(sealed, publicKey, privateKey, 'text');
  } catch {
    refuse(422, 'Bad request - encrypted_value could not be decrypted');
  }
}

const showSecret = ({ name, created_at, updated_at }: Value) => ({ name, created_at, updated_at });
const showLabel = (url: string, label: Label) => ({
  ...label,
  url: `${url}/labels/${encodeURIComponent(label.name)}`,
});

function saveLabel({ repository: { labels }, url }: RepositoryCall, label: Label, oldName = '') {
  const invalid = (field: string, code: string) =>
    refuse(422, 'Validation Failed', [{ resource: 'Label', field, code }]);
  if (!/^[0-9a-f]{6}$/i.test(label.color)) invalid('color', 'invalid');
  if ((label.description?.length ?? 0) > 100) invalid('description', 'custom');
  if ((labels.get(label.name) ?? label).id !== label.id) invalid('name', 'already_exists');
  labels.delete(oldName);
  labels.set(label.name, label);
  return showLabel(url, label);
}

export const settingRoutes: Routes<RepositoryRoute> = {
  ...variableRoutes('/actions/variables', 'variables', ({ repository }) => repository.variables),

  'GET /actions/secrets': [
    'secrets:read',
    ({ repository, request }) =>
      page(request, [...repository.secrets.values()].map(showSecret), 'secrets'),
  ],
  // The stand-in's organizations hold no secrets.
  'GET /actions/organization-secrets': [
    'secrets:read',
    ({ request }) => page(request, [], 'secrets'),
  ],
  'GET /actions/secrets/public-key': [
    'secrets:read',
    () => ok({ key_id: KEY_ID, key: Buffer.from(publicKey).toString('base64') }),
  ],
  'GET /actions/secrets/:name': [
    'secrets:read',
    ({ repository, params }) => ok(showSecret(repository.secrets.get(params.name) ?? notFound())),
  ],
  'PUT /actions/secrets/:name': [
    'secrets:write',
    ({ repository: { secrets }, params, body }) => {
      requireValidName(params.name);
      const existed = secrets.has(params.name);
      putValue(secrets, params.name, unseal(body));
      return existed ? NO_CONTENT : created({});
    },
  ],
  'DELETE /actions/secrets/:name': [
    'secrets:write',
    ({ repository, params }) => (repository.secrets.delete(params.name) ? NO_CONTENT : notFound()),
  ],

  'GET /labels': [
    'issues:read',
    ({ repository, request, url }) =>
      page(
        request,
        [...repository.labels.values()].map((label) => showLabel(url, label)),
      ),
  ],
  'POST /labels': [
    'issues:write',
    (call) => {
      requireFields(call.body, 'name');
      const { name, color = 'ededed', description = null } = call.body;
      return created(saveLabel(call, { id: call.github.nextId(), name, color, description }));
    },
  ],
  'GET /labels/:name': [
    'issues:read',
    ({ repository, params, url }) =>
      ok(showLabel(url, repository.labels.get(params.name) ?? notFound())),
  ],
  'PATCH /labels/:name': [
    'issues:write',
    (call) => {
      const old = call.repository.labels.get(call.params.name) ?? notFound();
      const { name, new_name = name, color, description } = { ...old, ...call.body };
      return ok(saveLabel(call, { id: old.id, name: new_name, color, description }, old.name));
    },
  ],
  'DELETE /labels/:name': [
    'issues:write',
    ({ repository, params }) => (repository.labels.delete(params.name) ? NO_CONTENT : notFound()),
  ],
};
