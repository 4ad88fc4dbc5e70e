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

function prepare(program: string): void {
  cpSync('../../testdata/example', shop, { recursive: true });
  writeFileSync(`${shop}/.vpalint.yaml`, '');
  const patch = `${shop}/apps/web/prod/resize.yaml`;
  writeFileSync(patch, readFileSync(patch, 'utf8').replace('Recreate', 'Auto'));
  appendFileSync(patch, '  resourcePolicy:\n    containerPolicies:\n      - containerName: ');
  mkdirSync(`${shop}/chart/templates`, { recursive: true });
  writeFileSync(`${shop}/chart/Chart.yaml`, 'name: chart\nversion: 1.0.0\n');
  writeFileSync(`${shop}/chart/templates/vpa.yaml`, '{{ include "vpa" . }}\n');
  const vpa = readFileSync(`${shop}/apps/web/base/vpa.yaml`, 'utf8').replace('updateMode', 'updateMood');
  writeFileSync(`${shop}/chart/templates/_helpers.tpl`, `{{ define "vpa" }}\n${vpa}{{ end }}\n`);
  writeFileSync(`${shop}/hpa.json`, '{"apiVersion": "autoscaling/v2beta1", "kind": "HorizontalPodAutoscaler"}');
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
    for (const folder of file.split('/').slice(0, -1).map(row)) {
      if ((await folder.getAttribute('aria-expanded')) === 'false') {
        await folder.click();
      }
    }
    await row(path.basename(file)).dblclick();
    await page.locator(`.editor-instance .monaco-editor.focused[data-uri$="/${file}"]`).waitFor();
    await pick('Control+g', place, 'line');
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
  await pick('F1', 'Show or Focus Hover', 'Show or Focus Hover');
  await see('hover says what scales the workload', '.monaco-hover', '2 to 10 replicas');

  await open('hpa.json');
  await see('JSON is checked', problem, 'api-version-removed');
  await open('chart/templates/_helpers.tpl');
  await see('a Helm helper is checked', problem, 'updateMood');

  if (values.beside) {
    await open('.vpalint.yaml');
    await ask('Control+Space', 'the YAML extension completes the config file', '.suggest-widget .monaco-list-row', 'baseline');
  }

  configure('Machine', { 'vpalint.path': 'tools/absent' });
  await see('a missing program is named', '.notification-toast', /vpalint.path names .*absent/);
  await page.locator(problem, { hasText: 'updateMood' }).first().waitFor({ state: 'detached' });
  configure('Machine', { 'vpalint.path': path.resolve(program) });
  await see('the program of the setting takes over', problem, 'updateMood');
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
