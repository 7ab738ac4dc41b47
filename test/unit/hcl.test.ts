import { tmpdir } from 'node:os';
import { GithubProvider } from '@cdktf/provider-github/lib/provider/index.js';
import { RepositoryEnvironment } from '@cdktf/provider-github/lib/repository-environment/index.js';
import { HelmProvider } from '@cdktf/provider-helm/lib/provider/index.js';
import { Release } from '@cdktf/provider-helm/lib/release/index.js';
import { describe, expect, test } from '@jest/globals';
import { App, TerraformStack } from 'cdktf';
import fc from 'fast-check';
import type { Block } from '../../constructs/hcl/blocks.js';
import { printHcl } from '../../constructs/hcl/print.js';
import { renderHcl } from '../../constructs/hcl/render.js';
import { parseTemplate, printTemplate } from '../../constructs/hcl/template.js';
import { literal } from '../../constructs/terraform/expressions.js';

const block = (kind: string, labels: string[], body: Block['body']) =>
  printHcl([{ kind, labels, body }]);

describe('strings', () => {
  test.each([
    ['plain', '"plain"'],
    ['', '""'],
    ['${var.a}', 'var.a'],
    ['${var.a}${var.b}', '"${var.a}${var.b}"'],
    ['a "b" \\ c\nEOF\n', '"a \\"b\\" \\\\ c\\nEOF\\n"'],
    ['\b\f', '"\\u0008\\u000c"'],
    ['$${a} %%{b}', '"$${a} %%{b}"'],
    ['"${join("}", ["${a}\\""])}"', '"\\"${join("}", ["${a}\\""])}\\""'],
    ['%{ if a == "b" }"%{ endif }', '"%{ if a == "b" }\\"%{ endif }"'],
    ['${a ?\nb : c}', '(a ?\nb : c)'],
  ])('%j is printed as %j', (template, printed) => {
    expect(printTemplate(template)).toBe(printed);
  });

  test('an interpolation that is never closed is an error', () => {
    expect(() => printTemplate('a ${f("}")')).toThrow('never closed');
  });

  test('literal text holds no reference or directive, and parses without loss', () => {
    const unit = fc.constantFrom('$', '%', '{', '}', '"', '\\', '\n', '\r', 'a');
    const property = fc.property(fc.string({ unit }), (text) => {
      const parts = parseTemplate(literal(text));
      expect(parts.map(({ source }) => source).join('')).toBe(literal(text));
      for (const { kind, source } of parts) if (kind !== 'text') expect(source).toMatch(/^\$\{"/);
    });
    fc.assert(property, { seed: 5 });
  });
});

describe('blocks', () => {
  test('meta-arguments stand around the rest, and their references are bare', () => {
    const body = {
      '//': { metadata: {} },
      depends_on: ['a.b', '${c.d}'],
      lifecycle: {
        ignore_changes: 'all',
        precondition: [{ condition: '${a.b.ok}', error_message: 'No.' }],
      },
      size: 1,
      name: 'n',
      for_each: '${local.keys}',
      provider: 'x.other',
    };
    expect(block('resource', ['x_y', 'z'], body)).toBe(`resource "x_y" "z" {
  provider = x.other
  for_each = local.keys

  name = "n"
  size = 1

  lifecycle {
    ignore_changes = all

    precondition {
      condition     = a.b.ok
      error_message = "No."
    }
  }

  depends_on = [a.b, c.d]
}
`);
  });

  test('keys are quoted where they must be, and neighbouring locals share a block', () => {
    const map = { 'a.b': null, for: [], '${var.key}': {}, 'x-y': 'long '.repeat(9) };
    const locals = [{ one: 1 }, { map }].map((body) => ({ kind: 'locals', labels: [], body }));
    expect(printHcl(locals)).toBe(`locals {
  one = 1
  map = {
    "a.b"     = null
    "for"     = []
    (var.key) = {}
    x-y       = "${'long '.repeat(9)}"
  }
}
`);
  });

  test('what Terraform does not evaluate in JSON is escaped', () => {
    expect(block('variable', ['v'], { description: '${a}', type: 'list(string)' })).toBe(
      'variable "v" {\n  description = "$${a}"\n  type        = list(string)\n}\n',
    );
  });

  test('a backend has blocks for workspaces, and arguments for other structures', () => {
    const backend = { any: { key: '${k}', assume_role: { arn: 'r' }, workspaces: { name: 'w' } } };
    expect(block('terraform', [], { backend })).toBe(`terraform {
  backend "any" {
    key         = "$\${k}"
    assume_role = { arn = "r" }

    workspaces {
      name = "w"
    }
  }
}
`);
  });
});

describe('a stack', () => {
  function render(build: (stack: TerraformStack) => void) {
    const stack = new TerraformStack(new App({ outdir: tmpdir() }), 'stack');
    build(stack);
    stack.prepareStack();
    return renderHcl(stack);
  }

  test("has Helm 3's structures as arguments", () => {
    const { hcl } = render((stack) => {
      new HelmProvider(stack, 'helm', { kubernetes: { configContext: 'c' } });
      new Release(stack, 'r', { name: 'n', chart: 'c', set: [{ name: 'a', value: 'b' }] });
    });
    expect(hcl).toContain('  kubernetes = { config_context = "c" }');
    expect(hcl).toContain(' = [{ name = "a", value = "b" }]');
  });

  test('has blocks where the bindings do, also from overrides and dynamic blocks', () => {
    const { hcl } = render((stack) => {
      new GithubProvider(stack, 'github', {
        appAuth: { id: '1', installationId: '2', pemFile: '' },
      });
      const one = new RepositoryEnvironment(stack, 'e', { repository: 'r', environment: 'e' });
      one.addOverride('deployment_branch_policy', { protected_branches: true });
      one.addOverride('dynamic.reviewers', { for_each: '${var.all}', content: { users: [1] } });
    });
    expect(hcl).toContain('  app_auth {\n');
    expect(hcl).toContain('  deployment_branch_policy {\n    protected_branches = true\n  }');
    expect(hcl).toContain(
      '  dynamic "reviewers" {\n    for_each = var.all\n\n    content {\n      users = [1]\n    }\n  }',
    );
  });

  test('keeps the metadata that the CDKTF CLI reads', () => {
    expect(render(() => undefined).metadata).toMatchObject({
      '//': { metadata: { stackName: 'stack', backend: 'local' } },
      terraform: { backend: { local: {} } },
    });
  });
});
