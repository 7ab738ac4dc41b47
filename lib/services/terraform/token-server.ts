import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { claimsOf } from '../credentials/azure-login.js';
import type { Io } from '../../base/io.js';

/**
 * The azurerm provider takes no bearer token, but it will fetch one from a managed-identity
 * endpoint. This serves it on loopback, under an unguessable path, until the command ends.
 */
export async function serveAzureToken(token: string, io: Io): Promise<string> {
  const secretPath = `/${io.secrets.conceal(randomUUID())}`;
  const server = createServer((request, response) => {
    if (request.url?.split('?')[0] !== secretPath) return void response.writeHead(404).end();
    const seconds = Math.floor((claimsOf(token)?.exp ?? 0) - Date.now() / 1000);
    response
      .writeHead(200, { 'content-type': 'application/json' })
      .end(
        JSON.stringify({ access_token: token, token_type: 'Bearer', expires_in: String(seconds) }),
      );
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  io.onClose(() => once(server.close(), 'close'));
  return `http://127.0.0.1:${(server.address() as AddressInfo).port}${secretPath}`;
}
