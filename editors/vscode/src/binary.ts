// Finds the vpalint program.

import * as path from 'node:path';
import which from 'which';

export interface Places {
  /** `vpalint.path` */
  setting: string;
  extension: string;
  workspace: string | undefined;
  home: string;
  /** The value of PATH. */
  searchPath: string;
}

export type Search = { program: string } | { problem: string };

/** A setting that leads nowhere is an error, since another vpalint might give other findings. */
export async function findBinary(places: Places): Promise<Search> {
  const find = (name: string) => which(name, { path: places.searchPath, nothrow: true });
  if (places.setting) {
    const name = expand(places);
    const program = await find(name);
    return program ? { program } : { problem: `The setting vpalint.path names ${name}, which is no program.` };
  }
  const program = (await find(path.join(places.extension, 'dist', 'vpalint'))) ?? (await find('vpalint'));
  const problem = 'The vpalint program was not found. Install it on PATH, or give its path in the setting vpalint.path.';
  return program ? { program } : { problem };
}

/** A bare name is left for PATH. */
function expand({ setting, workspace, home }: Places): string {
  const name = setting.replace(/^~(?=[/\\])/, () => home).replace('${workspaceFolder}', () => workspace ?? home);
  return name === path.basename(name) ? name : path.resolve(workspace ?? home, name);
}
