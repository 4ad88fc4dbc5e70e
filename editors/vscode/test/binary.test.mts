import assert from 'node:assert/strict';
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import * as path from 'node:path';
import { after, test } from 'node:test';

import { findBinary, type Places } from '../src/binary.ts';

const root = mkdtempSync(path.join(tmpdir(), 'vpalint-'));
after(() => {
  rmSync(root, { recursive: true });
});

function program(directory: string, mode = 0o755) {
  mkdirSync(path.join(root, directory), { recursive: true });
  writeFileSync(path.join(root, directory, 'vpalint'), '', { mode });
  return { program: path.join(root, directory, 'vpalint') };
}

const [bundled, onPath, inWorkspace] = ['extension/dist', 'bin', 'work/tools'].map((it) => program(it));
const find = (changes: Partial<Places>) =>
  findBinary({
    setting: '',
    extension: path.join(root, 'extension'),
    workspace: path.join(root, 'work'),
    home: root,
    searchPath: path.join(root, 'bin'),
    ...changes,
  });

await test('the setting comes first, then the bundled program, then PATH', async () => {
  for (const setting of ['tools/vpalint', '${workspaceFolder}/tools/vpalint', '~/work/tools/vpalint']) {
    assert.deepEqual(await find({ setting }), inWorkspace);
  }
  assert.deepEqual(await find({ setting: 'vpalint' }), onPath);
  assert.deepEqual(await find({}), bundled);
  assert.deepEqual(await find({ extension: root }), onPath);
});

await test('where there is none, the problem says what to do', async () => {
  assert.match(JSON.stringify(await find({ extension: root, searchPath: root })), /problem.*Install it on PATH/);
  for (const setting of ['absent/vpalint', program('data', 0o644).program]) {
    assert.match(JSON.stringify(await find({ setting })), /problem.*vpalint.path names .*vpalint/);
  }
});
