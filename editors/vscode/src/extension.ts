// Runs `vpalint lsp`. It claims no language and formats nothing, so other YAML extensions work beside it.

import * as os from 'node:os';
import * as vscode from 'vscode';
import { LanguageClient } from 'vscode-languageclient/node';

import { findBinary } from './binary.ts';

const DOCUMENTS = [
  ...['yaml', 'json', 'helm', 'helm-template'].map((language) => ({ scheme: 'file', language })),
  // Without a Helm extension these are plain text.
  { scheme: 'file', pattern: '**/templates/**/*.{tpl,txt,gotmpl}' },
  { scheme: 'file', pattern: '**/Kustomization' },
  // These may install a chart, or give it values.
  { scheme: 'file', pattern: '**/*.{gotmpl,sh,bash,zsh,ps1,bat,cmd,mk,tf,tofu,tftpl,tfvars}' },
  { scheme: 'file', pattern: '**/{Makefile,makefile,GNUmakefile,Justfile,justfile,Jenkinsfile,terragrunt.hcl}' },
  ...['shellscript', 'github-actions-workflow'].map((language) => ({ scheme: 'file', language })),
];

let client: LanguageClient | undefined;
/** Restarts take turns, so that there is never a second server. */
let lastRestart = Promise.resolve();

export function activate(context: vscode.ExtensionContext): void {
  const log = vscode.window.createOutputChannel('vpalint', { log: true });
  const restart = () => {
    lastRestart = lastRestart
      .then(stop)
      .then(() => start(context, log))
      .catch((error: unknown) => {
        void complain(`The vpalint server did not start: ${String(error)}. The output panel "vpalint" has more.`);
      });
  };
  context.subscriptions.push(
    log,
    vscode.commands.registerCommand('vpalint.restart', restart),
    vscode.workspace.onDidGrantWorkspaceTrust(restart),
    vscode.workspace.onDidChangeConfiguration((change) => {
      if (change.affectsConfiguration('vpalint.path') || change.affectsConfiguration('vpalint.arguments')) {
        restart();
      }
    }),
  );
  restart();
}

export function deactivate(): Promise<void> {
  return lastRestart.then(stop);
}

async function start(context: vscode.ExtensionContext, log: vscode.LogOutputChannel): Promise<void> {
  const settings = vscode.workspace.getConfiguration('vpalint');
  const workspace = vscode.workspace.workspaceFolders?.[0]?.uri.fsPath;
  const search = await findBinary({
    setting: settings.get('path', ''),
    extension: context.extensionPath,
    workspace,
    home: os.homedir(),
    searchPath: process.env.PATH ?? '',
  });
  if ('problem' in search) {
    log.error(search.problem);
    void complain(search.problem);
    return;
  }
  log.info(`Starting ${search.program}`);
  const args = ['lsp', ...settings.get<string[]>('arguments', [])];
  const server = { command: search.program, args, options: { cwd: workspace } };
  client = new LanguageClient('vpalint', server, { documentSelector: DOCUMENTS, outputChannel: log });
  await client.start();
}

async function stop(): Promise<void> {
  const running = client?.isRunning() ? client : undefined;
  client = undefined;
  await running?.dispose();
}

async function complain(problem: string): Promise<void> {
  const choice = await vscode.window.showErrorMessage(problem, 'Open Settings', 'Try Again');
  if (choice === 'Open Settings') {
    await vscode.commands.executeCommand('workbench.action.openSettings', 'vpalint');
  } else if (choice === 'Try Again') {
    await vscode.commands.executeCommand('vpalint.restart');
  }
}
