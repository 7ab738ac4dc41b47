import type { Request } from './http.js';

/**
 * What tells a write from others to the same path: the name, ref or branch in its body, and the
 * status in a Helm release's record. It leaves out values, which may be secret or differ by run.
 */
export function subjectOf({ method, body }: Request): string | undefined {
  if (method === 'GET') return undefined;
  const { name, ref, branch, new_name, metadata } = parsed(body) ?? protobufObject(body);
  const helmStatus = metadata?.labels?.owner === 'helm' ? metadata.labels.status : undefined;
  const words = [name, ref, branch, new_name, metadata?.name, helmStatus];
  return words.filter((word) => word && typeof word === 'string').join(' ') || undefined;
}

function parsed(body: Buffer): any {
  try {
    return JSON.parse(body.toString());
  } catch {
    return undefined;
  }
}

const PROTOBUF_MAGIC = 'k8s\0';

/** Go clients send built-in kinds as protobuf. The numbers are the fields of Kubernetes' schema. */
function protobufObject(body: Buffer): any {
  if (body.toString('latin1', 0, PROTOBUF_MAGIC.length) !== PROTOBUF_MAGIC) return {};
  const [object] = fields(body.subarray(PROTOBUF_MAGIC.length), 2);
  const [metadata] = fields(object, 1);
  const text = (message: Buffer | undefined, field: number) =>
    fields(message, field)[0]?.toString();
  const labels = fields(metadata, 11).map((label) => [text(label, 1), text(label, 2)]);
  return { metadata: { name: text(metadata, 1), labels: Object.fromEntries(labels) } };
}

/** The values of one field of strings or messages. Kubernetes' other fields are all varints. */
function fields(message: Buffer | undefined, wanted: number): Buffer[] {
  const values: Buffer[] = [];
  if (!message) return values;
  let at = 0;
  const varint = () => {
    let value = 0;
    for (let scale = 1; ; scale *= 128) {
      const byte = message[at++] ?? 0;
      value += (byte % 128) * scale;
      if (byte < 128) return value;
    }
  };
  while (at < message.length) {
    const [tag, length] = [varint(), varint()];
    const hasLength = tag % 8 === 2;
    if (!hasLength) continue;
    if (tag >> 3 === wanted) values.push(message.subarray(at, at + length));
    at += length;
  }
  return values;
}
