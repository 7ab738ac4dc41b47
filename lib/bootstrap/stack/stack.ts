import type { StateOptions } from '../../../constructs/index.js';
import type { RunInputs } from '../../../constructs/terraform/run-inputs.js';
import type { NamespacedResource } from '../resources/managed-resource.js';
import type { State } from '../../services/terraform/state.js';
import type { SavedPlan } from '../../services/terraform/workspace.js';

export interface PlanRequest {
  readonly state: State;
  /** Whether `state` has edits that are not saved yet. Such a plan is only shown, never applied. */
  readonly isPreview: boolean;
  readonly inputs: RunInputs;
  /** Plan only these blocks. */
  readonly only?: readonly string[];
}

/** Everything that the runner asks of Terraform. */
export interface Stack {
  /** Where the state is. It differs from the settings until a move has been made. */
  backend: StateOptions;
  state(): Promise<State>;
  /** The state, once no other run holds its lock. Until then, that run's resources would look abandoned. */
  idleState(): Promise<State>;
  pushState(state: State): Promise<void>;
  /** Has Terraform copy the state to another backend. */
  moveTo(backend: StateOptions): Promise<void>;
  plan(request: PlanRequest): Promise<SavedPlan>;
  /** Uninstalls a Helm release without touching state. */
  uninstall(release: NamespacedResource): Promise<void>;
  unlock(id: string): Promise<void>;
}
