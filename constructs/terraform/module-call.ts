import path from 'node:path';
import { TerraformElement, type TerraformProvider, TerraformStack } from 'cdktf';
import { addCustomSynthesis } from 'cdktf/lib/synthesize/synthesizer.js';
import { Construct } from 'constructs';
import type { Expression } from './expressions.js';
import { logicalId } from './logical-ids.js';
import { type Files, moduleFiles, type ModuleFolder } from './module-files.js';
import { type ModuleName, writeModules } from './module-files.js';
import type { Move } from './moves.js';
import { runInputs } from './run-inputs.js';

export interface ModuleCallProps {
  readonly module: ModuleName;
  /** The label of the block. @default - the call's logical id */
  readonly name?: string;
  /** By the name that the module knows each by. An undefined one is the stack's default GitHub provider. */
  readonly providers: Readonly<Record<string, TerraformProvider | undefined>>;
  readonly inputs: Readonly<Record<string, unknown>>;
  /** Left out for a module that guards nothing. */
  readonly allowDestroy?: boolean;
  readonly moves?: readonly Move[];
}

/** A call of one of our local modules, which are written beside the stack when it is synthesized. */
export class ModuleCall extends TerraformElement {
  readonly props: ModuleCallProps;
  /** More can be added until synthesis. */
  readonly inputs: Record<string, unknown>;
  readonly #modules: LocalModules;

  constructor(scope: Construct, id: string, props: ModuleCallProps) {
    super(scope, id, 'module');
    this.overrideLogicalId(props.name ?? logicalId(this));
    this.props = props;
    this.inputs = { ...props.inputs };
    this.#modules = LocalModules.of(this);
    this.#modules.calls.push(this);
  }

  output(name: string): Expression {
    return `module.${this.friendlyUniqueId}.${name}`;
  }

  override toTerraform(): unknown {
    const { module, providers, moves } = this.props;
    const passed = Object.entries(providers).map(
      ([name, provider]) => [name, provider?.fqn ?? 'github'] as const,
    );
    const call = {
      source: `./${this.#modules.folderOf(this).path}/${module}`,
      ...(passed.length > 0 && { providers: Object.fromEntries(passed) }),
      ...this.inputs,
    };
    // The runner knows the state, and adds only the moves that it needs.
    const moved = runInputs(this) ? undefined : moves;
    return { module: { [this.friendlyUniqueId]: call }, ...(moved && { moved }) };
  }
}

/** The modules that one stack calls. */
export class LocalModules extends Construct {
  static of(scope: Construct): LocalModules {
    const [stack, id] = [TerraformStack.of(scope), 'kalypso-bootstrap-modules'];
    return (stack.node.tryFindChild(id) as LocalModules | undefined) ?? new LocalModules(stack, id);
  }

  readonly calls: ModuleCall[] = [];

  private constructor(stack: TerraformStack, id: string) {
    super(stack, id);
    addCustomSynthesis(this, {
      onSynthesize: ({ outdir, manifest }) =>
        writeModules(path.join(outdir, manifest.forStack(stack).workingDirectory), this.files),
    });
  }

  /** A second copy is needed only while some calls allow a destroy and others do not. */
  folderOf({ props: { allowDestroy } }: ModuleCall): ModuleFolder {
    const isGuarded = this.calls.some(({ props }) => props.allowDestroy === false);
    if (allowDestroy && isGuarded) return { path: 'modules-allowing-destroy', allowDestroy };
    return { path: 'modules', allowDestroy: !isGuarded };
  }

  /** By their paths from the root module. */
  get files(): Files {
    const folders = new Map<string, [ModuleFolder, ModuleName[]]>();
    for (const call of this.calls) {
      const folder = this.folderOf(call);
      const names = folders.get(folder.path)?.[1] ?? [];
      folders.set(folder.path, [folder, [...names, call.props.module]]);
    }
    return new Map([...folders.values()].flatMap((each) => [...moduleFiles(...each)]));
  }
}
