export interface Diagnostic {
  readonly severity: 'error' | 'warning';
  readonly summary: string;
  readonly detail?: string;
  readonly address?: string;
  readonly snippet?: {
    readonly code: string;
    readonly values?: readonly { readonly traversal: string; readonly statement: string }[];
  };
}

/** A line of Terraform's `-json` output, as far as the runner reads it. */
export interface TerraformEvent {
  readonly type: string;
  readonly '@message': string;
  readonly diagnostic?: Diagnostic;
  readonly change?: {
    readonly resource: { readonly addr: string };
    readonly action: string;
  };
  readonly hook?: { readonly resource: { readonly addr: string }; readonly action?: string };
}

/** Terraform prints plain text too, such as a provider's crash. */
export function parseEvent(line: string): TerraformEvent {
  try {
    const event = JSON.parse(line) as Partial<TerraformEvent> | null;
    if (event?.type) return event as TerraformEvent;
  } catch {
    // Plain text, handled below.
  }
  return { type: 'text', '@message': line };
}
