/** What the tests of the file tools share. */
import { createHash } from 'node:crypto';
import {
  lstatSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  readlinkSync,
  writeFileSync,
} from 'node:fs';
import { dirname, join } from 'node:path';
import { afterAll, beforeAll, expect } from 'vitest';
import type { Level } from '../../main/contract/settings.ts';
import type { Answer } from './assistant.ts';
import { letIn, remoteFolder, type LetIn } from './engine.ts';
import { startServer, type ServerOptions, type TestServer } from './sshd.ts';

export const hashOf = (content: string | Buffer) => createHash('sha256').update(content).digest('hex');
export const textOf = (path: string) => readFileSync(path, 'utf8');
export const modeOf = (path: string) => (lstatSync(path).mode & 0o7777).toString(8);

/** Each entry below a folder: a file's text, `-> target` for a link, `/` for a folder. */
export function treeOf(folder: string, prefix = ''): Record<string, string> {
  const tree: Record<string, string> = {};
  for (const entry of readdirSync(folder, { withFileTypes: true })) {
    const [path, name] = [join(folder, entry.name), prefix + entry.name];
    if (entry.isDirectory()) Object.assign(tree, { [name]: '/' }, treeOf(path, `${name}/`));
    else if (entry.isSymbolicLink()) tree[name] = `-> ${readlinkSync(path)}`;
    else tree[name] = entry.isFile() ? textOf(path) : 'special';
  }
  return tree;
}

export function expectRefusal(answer: Answer, code: string, words: string | RegExp = '') {
  expect(answer.headers.refused, answer.text).toBe(code);
  expect(answer.body).toMatch(words);
}

/** A server and an assistant that is let in, for the tests of one `describe`. */
export function fileWorld(options: ServerOptions = {}, sudo = false, level?: Level) {
  let server: TestServer;
  let app: LetIn;
  beforeAll(async () => {
    server = await startServer(options);
    app = await letIn(server, {}, level);
  });
  afterAll(async () => {
    await app.stop();
    await server.stop();
  });
  const call = (tool: string, args: object) =>
    app.call(tool, { ...(sudo && tool !== 'remote_undo' && { sudo }), ...args });
  return {
    get server() {
      return server;
    },
    get app() {
      return app;
    },
    call,
    /** A call that must succeed. */
    async done(tool: string, args: object) {
      const answer = await call(tool, args);
      expect(answer.headers.status, answer.text).toBe('done');
      return answer;
    },
    remote: () => remoteFolder(server),
    /** A fresh folder that the bridge may use. */
    local(files: Record<string, string | Buffer> = {}) {
      const folder = mkdtempSync(join(app.folder, 'l'));
      for (const [name, content] of Object.entries(files)) {
        mkdirSync(dirname(join(folder, name)), { recursive: true });
        writeFileSync(join(folder, name), content);
      }
      return folder;
    },
  };
}
