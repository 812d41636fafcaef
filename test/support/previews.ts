/** A small web server's files in a scratch folder, and the preview of a command on them. */
import * as fs from 'node:fs';
import { dirname, join } from 'node:path';
import { predictTargets, type TargetContext } from '../../main/engine/features/commands/targets/index.ts';
import { loadPolicy } from '../../main/engine/platform/policy/index.ts';
import type { LocalRunner } from './local-runner.ts';
import { scratchFolder } from './scratch.ts';

const policy = await loadPolicy();

/** Each with its text and its age in days. */
const FILES: Record<string, [string, number]> = {
  'backups/db-1.sql': ['one\n', 40],
  'backups/db-2.sql': ['two\n', 20],
  'backups/db-3.sql': ['three\n', 10],
  'backups/db-4.sql': ['four\n', 2],
  'backups/old/db 0.sql': ['zero\n', 90],
  'logs/access.log': ['GET /\nGET /shop\n', 1],
  'logs/error.log': ['oops\n', 30],
  'logs/empty.log': ['', 30],
  'nginx/shop.conf': ['server {\n  listen 80;\n  server_name old.example;\n}\n', 5],
  'www/index.php': ['<a href="http://old.example">\n', 5],
  'www/about.txt': ['about\n', 5],
  'www/.env': ['DB_PASSWORD=hunter2\n', 5],
  'www/cache/a/page.html': ['old.example\n', 3],
  'www/cache/b.tmp': ['b\n', 3],
};

export function shopFolder(owner?: number): string {
  const root = fs.realpathSync(scratchFolder());
  for (const [name, [text, days]] of Object.entries(FILES)) {
    const [path, time] = [join(root, name), Date.now() / 1000 - (days + 0.5) * 86_400];
    fs.mkdirSync(dirname(path), { recursive: true });
    fs.writeFileSync(path, text);
    fs.utimesSync(path, time, time);
  }
  fs.symlinkSync('www', join(root, 'current'));
  if (owner !== undefined) {
    for (const name of ['.', ...fs.readdirSync(root, { recursive: true, encoding: 'utf8' })])
      fs.lchownSync(join(root, name), owner, owner);
  }
  return root;
}

export interface Call {
  cwd?: string;
  env?: Record<string, string>;
  stdin?: string;
}

export const preview = (runner: LocalRunner, script: string, call: Call, more: Partial<TargetContext> = {}) =>
  predictTargets(
    { script, sudo: false, ...call },
    {
      runner,
      asRoot: runner,
      startParsing: () => policy.startParsing(),
      isInspection: (command, cwd) => policy.judge(command, { cwd }).verdict === 'inspect',
      ...more,
    },
  );
