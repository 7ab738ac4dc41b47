// A team's own app, written against the first release. Its argument is the `dist` of a release.
import { argv } from 'node:process';
import { GithubProvider } from '@cdktf/provider-github/lib/provider/index.js';
import { App, LocalBackend, TerraformStack, TerraformVariable } from 'cdktf';
import { Construct } from 'constructs';

const kalypso = await import(`${argv[2]}/constructs/index.js`);
const app = new App({ outdir: 'own' });
const stack = new TerraformStack(app, 'team');
new LocalBackend(stack, { path: 'terraform.tfstate' });
new GithubProvider(stack, 'github', { owner: 'lab-org', writeDelayMs: 1 });

const scope = new Construct(stack, 'PlatformTeam');
const at = (name) => ({ owner: 'lab-org', name });
const controlPlane = new kalypso.ControlPlaneRepo(scope, 'ControlPlane', {
  ...at('own-control'),
  gitops: at('own-gitops'),
  visibility: 'public',
});
controlPlane.resource.hasWiki = true;
const gitops = new kalypso.GitOpsRepo(scope, 'GitOps', {
  ...at('own-gitops'),
  controlPlane,
  promotionToken: kalypso.SecretValue.fromVariable(stack, 'promotion_token', 'A token.'),
});
const reference = (name) => kalypso.PromotionEnvironment.fromName(scope, name, name);
const first = new kalypso.PromotionEnvironment(scope, '1st', {
  name: new TerraformVariable(stack, 'name', { default: 'dev' }).stringValue,
  controlPlane,
  gitops,
  githubEnvironments: true,
});
const prod = new kalypso.PromotionEnvironment(scope, 'Prod', {
  name: 'prod',
  controlPlane,
  gitops,
  after: first,
  reviewers: ['lab-user'],
});
prod.promoteTo(reference('theirs'));
new kalypso.PromotionEnvironment(scope, 'Late', {
  name: 'late',
  controlPlane,
  gitops,
  after: reference('other'),
  from: prod,
});
kalypso.useProviderRanges(stack);
app.synth();
