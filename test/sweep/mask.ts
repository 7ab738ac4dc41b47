const UUID = /[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}/gi;

/** Hides what differs from run to run: UUIDs, random marks, commit ids and the lab's ports. */
export function mask(text: string): string {
  return text
    .replace(UUID, '<uuid>')
    .replace(/[0-9a-f]{8,}/g, '<hex>')
    .replace(/127\.0\.0\.1:\d+/g, '<lab>');
}
