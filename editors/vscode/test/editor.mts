// Installs the extension in code-server, and uses it in Chromium. Both must be on PATH.
//
//   npm run test:editor -- VPALINT [--picture FILE] [--beside YAML.vsix]
//
// --beside installs Red Hat's YAML extension too, from that file.

import assert from 'node:assert/strict';
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { appendFileSync, cpSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import * as path from 'node:path';
import { createInterface } from 'node:readline';
import { parseArgs } from 'node:util';
import { chromium, type Page } from 'playwright-core';
import which from 'which';

const options = { picture: { type: 'string' }, beside: { type: 'string' } } as const;
const { values, positionals } = parseArgs({ options, allowPositionals: true });
const [binary] = positionals;
assert(binary, 'usage: npm run test:editor -- VPALINT [--picture FILE] [--beside YAML.vsix]');

const work = mkdtempSync(path.join(tmpdir(), 'vpalint-'));
const [shop, data, vsix] = [path.join(work, 'shop'), path.join(work, 'data'), path.join(work, 'vpalint.vsix')];
const own = ['--config', path.join(work, 'config.yaml'), '--user-data-dir', data, '--extensions-dir', `${data}/extensions`];
// With no gallery, code-server asks nobody for updates.
const env = { ...process.env, EXTENSIONS_GALLERY: '{}', XDG_DATA_HOME: data };

/** The server's machine has settings of its own, and only they or a workspace's can name a program. */
function configure(level: 'User' | 'Machine', settings: Record<string, unknown>): void {
  mkdirSync(`${data}/${level}`, { recursive: true });
  writeFileSync(`${data}/${level}/settings.json`, JSON.stringify(settings));
}

function quieten(): void {
  configure('User', {
    'workbench.startupEditor': 'none',
    'workbench.colorTheme': 'Default Dark Modern',
    'workbench.secondarySideBar.defaultVisibility': 'hidden',
    'window.title': '${activeEditorShort}',
    'editor.minimap.enabled': false,
    'explorer.autoReveal': false,
    'explorer.compactFolders': false,
    'files.autoSave': 'off',
    'git.enabled': false,
    'chat.disableAIFeatures': true,
    'telemetry.telemetryLevel': 'off',
    'json.schemaDownload.enable': false,
    'redhat.telemetry.enabled': false,
    'yaml.schemaStore.enable': false,
    'yaml.kubernetesCRDStore.enable': false,
  });
}

/** Writes a chart whose VPA takes its mode from a value, and a HelmRelease that misspells another. */
function writeRelease(): void {
  const chart = `${shop}/charts/queue`;
  mkdirSync(`${chart}/templates`, { recursive: true });
  writeFileSync(`${chart}/Chart.yaml`, 'apiVersion: v2\nname: queue\nversion: 1.0.0\n');
  writeFileSync(`${chart}/values.yaml`, 'vpa:\n  # -- How pods get their size\n  mode: Initial\n  minReplicas: 1\n');
  writeFileSync(
    `${chart}/templates/sizing.yaml`,
    `apiVersion: autoscaling.k8s.io/v1
kind: VerticalPodAutoscaler
metadata: {name: queue}
spec:
  targetRef: {apiVersion: apps/v1, kind: Deployment, name: queue}
  updatePolicy:
    updateMode: {{ .Values.vpa.mode | quote }}
    minReplicas: {{ .Values.vpa.minReplicas }}
`,
  );
  writeFileSync(
    `${shop}/release.yaml`,
    `apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: {name: queue, namespace: jobs}
spec:
  chart: {spec: {chart: charts/queue, sourceRef: {kind: GitRepository, name: flux-system}}}
  values:
    vpa:
      minReplica: 2
      mo`,
  );
}

/** Writes a module that installs the chart, with a mode from its file of variables. */
function writeModule(): void {
  mkdirSync(`${shop}/infra`);
  writeFileSync(`${shop}/infra/terraform.tfvars`, 'mode = "Initial"\n');
  writeFileSync(
    `${shop}/infra/main.tf`,
    `variable "mode" {}
resource "helm_release" "other" {
  name   = "other"
  chart  = "../charts/queue"
  values = [yamlencode({ vpa = { mode = var.mode } })]
}
`,
  );
}

function prepare(program: string): void {
  cpSync('../../testdata/example', shop, { recursive: true });
  mkdirSync(`${shop}/.git`);
  const patch = `${shop}/apps/web/prod/resize.yaml`;
  writeFileSync(patch, readFileSync(patch, 'utf8').replace('Recreate', 'Auto'));
  appendFileSync(patch, '  resourcePolicy:\n    containerPolicies:\n      - containerName: ');
  mkdirSync(`${shop}/chart/templates`, { recursive: true });
  writeFileSync(`${shop}/chart/Chart.yaml`, 'name: chart\nversion: 1.0.0\n');
  writeFileSync(`${shop}/chart/templates/vpa.yaml`, '{{ include "vpa" . }}\n');
  const vpa = readFileSync(`${shop}/apps/web/base/vpa.yaml`, 'utf8').replace('updateMode', 'updateMood');
  writeFileSync(`${shop}/chart/templates/_helpers.tpl`, `{{ define "vpa" }}\n${vpa}{{ end }}\n`);
  writeFileSync(`${shop}/hpa.json`, '{"apiVersion": "autoscaling/v2beta1", "kind": "HorizontalPodAutoscaler"}');
  writeFileSync(
    `${shop}/apps/web/staging/kustomization.yaml`,
    `resources: [../base]
patches:
  - target: {kind: HorizontalPodAutoscaler}
    patch: |
      - op: replace
        value: 10
        path: /spec/maxR`,
  );
  writeRelease();
  writeModule();
  quieten();
  configure('Machine', {});
  execFileSync(process.execPath, ['build.mts', '--binary', program, '--out', vsix]);
  for (const extension of [vsix, values.beside ?? []].flat()) {
    execFileSync('code-server', [...own, '--install-extension', extension], { env, timeout: 300_000 });
  }
}

async function use(page: Page, program: string): Promise<void> {
  const see = async (what: string, selector: string, hasText: string | RegExp) => {
    await page.locator(selector, { hasText }).first().waitFor();
    console.log(`ok: ${what}`);
  };
  // An extension that is still starting cancels the request, so the key may need pressing again.
  const ask = async (key: string, what: string, selector: string, hasText: string) => {
    const answer = page.locator(selector, { hasText }).first();
    for (let tries = 0; tries < 10 && !(await answer.isVisible()); tries++) {
      await page.keyboard.press('Escape');
      await page.keyboard.press(key);
      await answer.waitFor({ timeout: 8_000 }).catch(() => undefined);
    }
    await see(what, selector, hasText);
  };
  const pick = async (key: string, typed: string, row: string) => {
    await page.keyboard.press(key);
    await page.locator('.quick-input-widget input').pressSequentially(typed);
    await page.locator('.quick-input-list .monaco-list-row', { hasText: row }).first().click();
  };
  // Through the explorer, since a search by name may never answer while the editor is starting.
  const open = async (file: string, place = '1') => {
    const row = (name: string) => page.locator(`.explorer-folders-view [role=treeitem][aria-label="${name}"]`);
    // Several folders have files of the same name.
    await pick('F1', 'Collapse Folders in Explorer', 'Collapse Folders');
    await page.locator('.explorer-folders-view [aria-expanded=true]').first().waitFor({ state: 'detached' });
    for (const folder of file.split('/').slice(0, -1).map(row)) {
      // An only child may open by itself just before the click, which then closes it.
      if ((await folder.getAttribute('aria-expanded')) === 'false') {
        await folder.click();
        await page.waitForTimeout(500);
      }
      if ((await folder.getAttribute('aria-expanded')) === 'false') {
        await page.keyboard.press('ArrowRight');
      }
    }
    await row(path.basename(file)).dblclick();
    await page.locator(`.editor-instance .monaco-editor.focused[data-uri$="/${file}"]`).waitFor();
    await pick('Control+g', place, 'line');
  };
  const hover = async (what: string, hasText: string) => {
    await pick('F1', 'Show or Focus Hover', 'Show or Focus Hover');
    await see(what, '.monaco-hover:visible', hasText);
  };
  const [problem, line] = ['.markers-panel .monaco-list-row', '.editor-instance .view-line'];

  await page.locator('.explorer-folders-view .monaco-list-row', { hasText: 'apps' }).waitFor();
  await pick('F1', 'View: Focus Problems', 'Focus Problems');
  await open('apps/web/prod/resize.yaml', '7:18');
  await see('a finding is shown', problem, 'update-mode-auto');

  await ask('Control+.', 'a fix is offered', '.action-widget .monaco-list-row', 'Recreate');
  await page.keyboard.press('Enter');
  await see('the fix is applied', line, /updateMode:\sRecreate/);
  await page.locator(problem, { hasText: 'update-mode-auto' }).waitFor({ state: 'detached' });

  await page.keyboard.press('Control+End');
  await ask('Control+Space', 'the container of the base is offered', '.suggest-widget .monaco-list-row', 'Deployment shop/web');
  if (values.picture) {
    await page.screenshot({ path: values.picture });
  }
  await page.keyboard.press('Enter');
  await see('the container is completed', line, /containerName:\sapp$/);
  await see('a finding across files is shown', problem, 'hpa-conflict');

  await page.keyboard.press('F12');
  await see('the definition is opened', '.tab.active', 'deployment.yaml');
  await open('apps/web/base/deployment.yaml', '4:10');
  await hover('hover says what scales the workload', '2 to 10 replicas');

  const [offer, action] = ['.suggest-widget .monaco-list-row', '.action-widget .monaco-list-row'];
  const choose = async (what: string, title: string) => {
    await ask('Control+.', what, action, title);
    // The list takes clicks only after the mouse has moved over it.
    await page.locator(action, { hasText: title }).first().hover({ force: true });
    await page.locator(action, { hasText: title }).first().click();
  };
  const gone = async (what: string, rule: string) => {
    await page.locator(problem, { hasText: rule }).first().waitFor({ state: 'detached' });
    console.log(`ok: ${what}`);
  };
  await open('release.yaml', '9:9');
  await ask('Control+Space', "a key of the chart is offered in a HelmRelease's values", offer, 'mode');
  await page.keyboard.press('Enter');
  await see('the key is completed', line, /mode:\s$/);
  await ask('Control+Space', 'the modes of the field that it ends in are offered', offer, 'Recreate');
  await page.locator(offer, { hasText: 'Auto' }).first().click();
  await see('a value that is typed is checked', problem, 'update-mode-auto');
  await pick('Control+g', '9:8', 'line');
  await hover("hover has the chart's comment", 'How pods get their size');
  await see('hover says what the value renders to', '.monaco-hover', 'updateMode: Auto of VPA queue');
  await page.keyboard.press('Escape');

  await choose('a silence is offered', 'Silence `update-mode-auto`');
  await see('the comment is added', line, /vpalint:\signore\[update-mode-auto\]/);
  await gone('the finding is silenced', 'update-mode-auto');
  await see('a misspelt value is shown', problem, 'chart-value-unused');
  await pick('Control+g', '8:9', 'line');
  await choose('its suggestion is offered', 'Change `minReplica` to `minReplicas`');
  await gone('the suggestion mends it', 'chart-value-unused');
  await page.keyboard.press('F12');
  await see("a value leads to the chart's default", '.tab.active', 'values.yaml');

  await open('charts/queue/values.yaml', '3:9');
  await ask('Control+Space', "the modes are offered in the chart's own values", offer, 'Recreate');
  await page.keyboard.press('Escape');
  await pick('Control+g', '3:4', 'line');
  await hover('hover on a default names the release that replaces it', 'release.yaml');
  await page.keyboard.press('Escape');
  await page.keyboard.press('F12');
  await see('a default leads to the template that uses it', '.tab.active', 'sizing.yaml');

  await open('charts/queue/templates/sizing.yaml', '7:33');
  await ask('Control+Space', 'the keys of .Values are offered in a template', offer, 'mode');
  await page.keyboard.press('Escape');
  await hover("hover in a template has the value's comment", 'How pods get their size');
  await page.keyboard.press('Escape');
  await page.keyboard.press('F12');
  await see("a template leads to the release's setting", '.peekview-widget .monaco-list-row', 'release.yaml');
  await page.keyboard.press('Escape');

  await open('apps/web/staging/kustomization.yaml');
  await page.keyboard.press('Control+End');
  await ask('Control+Space', 'a pointer is offered in an inline patch', offer, '/spec/maxReplicas');
  await page.keyboard.press('Enter');
  await hover('hover explains the field of a pointer', 'replicas');
  await page.keyboard.press('Escape');
  await page.keyboard.press('F12');
  await see('the pointer leads to the field of the base', '.tab.active', 'hpa.yaml');

  await open('hpa.json', '1:18');
  await see('JSON is checked', problem, 'api-version-removed');
  await choose('turning a rule off is offered', 'Turn `api-version-removed` off');
  await gone('the new config file turns it off', 'api-version-removed');
  await open('chart/templates/_helpers.tpl');
  await see('a Helm helper is checked', problem, 'updateMood');

  if (values.beside) {
    await open('.vpalint.yaml');
    await page.keyboard.press('Control+End');
    await ask('Control+Space', 'the YAML extension completes the config file', '.suggest-widget .monaco-list-row', 'baseline');
  }

  configure('Machine', { 'vpalint.path': 'tools/absent' });
  await see('a missing program is named', '.notification-toast', /vpalint.path names .*absent/);
  await page.locator(problem, { hasText: 'updateMood' }).first().waitFor({ state: 'detached' });
  configure('Machine', { 'vpalint.path': path.resolve(program) });
  await see('the program of the setting takes over', problem, 'updateMood');

  await open('infra/terraform.tfvars', '1:9');
  await page.keyboard.type('Not');
  await see("Terraform's variables are checked as they are typed", '.editor-instance .squiggly-error', '');
}

prepare(binary);
const flags = ['--auth=none', '--bind-addr=127.0.0.1:0', '--disable-telemetry', '--disable-update-check'];
const server = spawn('code-server', [...own, ...flags, '--disable-workspace-trust'], {
  env,
  stdio: ['ignore', 'pipe', 'inherit'],
  detached: true,
});
try {
  let address: string | undefined;
  for await (const said of createInterface(server.stdout)) {
    if ((address = /listening on (http\S+)/.exec(said)?.[1])) {
      break;
    }
  }
  assert(address, 'code-server did not start');
  server.stdout.resume();
  const browser = await chromium.launch({ executablePath: await which('chromium') });
  try {
    const page = await browser.newPage({ viewport: { width: 1100, height: 620 } });
    page.setDefaultTimeout(90_000);
    await page.route((url) => url.hostname !== '127.0.0.1', (route) => route.abort());
    await page.goto(`${address}?folder=${encodeURIComponent(shop)}`);
    await use(page, binary).catch(async (error: unknown) => {
      await page.screenshot({ path: 'dist/failure.png' });
      throw new Error('dist/failure.png shows the editor', { cause: error });
    });
  } finally {
    await browser.close();
  }
} finally {
  // The group holds the extension host and the language server too.
  if (server.pid !== undefined && server.exitCode === null) {
    process.kill(-server.pid);
    await once(server, 'exit');
  }
  rmSync(work, { recursive: true, maxRetries: 5 });
}
