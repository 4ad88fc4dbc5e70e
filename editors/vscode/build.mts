// Builds the .vsix.
//
//   npm run package [-- --binary PROGRAM --target linux-x64 --out FILE]
//
// With --binary, the extension carries that program. --target names its platform, as VS Code spells it.

import { copyFile, mkdir, readdir, readFile, rm, writeFile } from 'node:fs/promises';
import * as path from 'node:path';
import { parseArgs } from 'node:util';
import { createVSIX } from '@vscode/vsce';
import { build } from 'esbuild';

const text = { type: 'string' } as const;
const { binary, target, out } = parseArgs({ options: { binary: text, target: text, out: text } }).values;

await rm('dist', { recursive: true, force: true });
await mkdir('dist');
const { metafile } = await build({
  entryPoints: ['src/extension.ts'],
  outfile: 'dist/extension.js',
  bundle: true,
  platform: 'node',
  target: 'node20',
  external: ['vscode'],
  metafile: true,
});

/** The licence of a package in the bundle. */
async function notice(directory: string): Promise<string> {
  const name = (await readdir(directory)).find((it) => /^licen[cs]e/i.test(it));
  if (!name) {
    throw new Error(`${directory} has no licence file`);
  }
  return `${path.basename(directory)}\n\n${await readFile(path.join(directory, name), 'utf8')}`;
}

const packages = Object.keys(metafile.inputs).flatMap((it) => /^.*node_modules\/(?:@[^/]+\/)?[^/]+/.exec(it) ?? []);
await writeFile('dist/NOTICES.txt', (await Promise.all([...new Set(packages)].map(notice))).join('\n\n'));
await copyFile('../../LICENSE', 'LICENSE');
await copyFile('../../docs/vpalint.schema.json', 'dist/vpalint.schema.json');
if (binary) {
  await copyFile(binary, `dist/vpalint${binary.endsWith('.exe') ? '.exe' : ''}`);
}
await createVSIX({ packagePath: out, target, dependencies: false, allowMissingRepository: true });
