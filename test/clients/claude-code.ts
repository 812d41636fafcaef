/** The real Claude Code, with a home of its own, a dummy key, and no network but the way to the mock model. */
import { execFile, execFileSync } from 'node:child_process';
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { expect, inject, onTestFinished } from 'vitest';
import { scratchFolder } from '../support/scratch.ts';
import { startModel } from './mock-model.ts';

const KEY = 'dummy';
const PORT = '8000';
/** Every process inside ends with `unshare`. */
const NAMESPACES = ['--net', '--pid', '--fork', '--kill-child', '--mount-proc'];

export async function setUpClaudeCode(dataFolder: string) {
  const [home, folder] = [scratchFolder(), scratchFolder()];
  const model = await startModel(join(home, 'model'));
  onTestFinished(model.close);

  const state = {
    hasCompletedOnboarding: true,
    customApiKeyResponses: { approved: [KEY], rejected: [] },
    projects: { [folder]: { hasTrustDialogAccepted: true } },
  };
  writeFileSync(join(home, '.claude.json'), JSON.stringify(state));
  mkdirSync(join(home, '.claude'));
  const permissions = { defaultMode: 'default', allow: ['mcp__gatehouse', 'mcp__gatehouse__remote_exec'] };
  writeFileSync(join(home, '.claude/settings.json'), JSON.stringify({ permissions }));

  const env = {
    PATH: `${process.env.PATH}:/usr/sbin:/sbin`,
    HOME: home,
    TMPDIR: home,
    LANG: 'C.UTF-8',
    ELECTRON_RUN_AS_NODE: '1',
    ANTHROPIC_API_KEY: KEY,
    ANTHROPIC_BASE_URL: `http://127.0.0.1:${PORT}`,
    CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: '1',
    // Otherwise the model is given only the names of the tools, and has to look each one up.
    ENABLE_TOOL_SEARCH: 'false',
  };
  const claude = join(inject('clientModules'), `@anthropic-ai/claude-code-linux-${process.arch}/claude`);
  const offline = [process.execPath, join(import.meta.dirname, 'offline.ts'), join(home, 'model'), PORT];
  const command = [...NAMESPACES, ...offline, claude];

  function run(...args: string[]): Promise<string> {
    const running = promisify(execFile)('unshare', [...command, ...args], { cwd: folder, env });
    running.child.stdin?.end();
    // unshare ignores gentler signals.
    onTestFinished(() => void running.child.kill('SIGKILL'));
    return running.then(
      ({ stdout }) => stdout,
      (error) => `It failed: ${error.message}${error.stdout}`,
    );
  }

  async function openInTmux() {
    const tmux = (...args: string[]) =>
      execFileSync('tmux', ['-f', '/dev/null', '-S', join(home, 'tmux'), ...args], { env, encoding: 'utf8' });
    tmux('new-session', '-d', '-x', '140', '-y', '60', '-c', folder, 'unshare', ...command);
    const pid = Number(tmux('display-message', '-p', '#{pane_pid}'));
    // The tmux server ends with its only pane.
    onTestFinished(() => void process.kill(pid, 'SIGKILL'));
    const screen = () => tmux('capture-pane', '-p');
    const shows = (text: RegExp) => expect.poll(screen).toMatch(text);
    const press = (key: string) => tmux('send-keys', key);
    async function type(text: string) {
      tmux('send-keys', '-l', text);
      await expect.poll(screen).toContain(text);
      press('Enter');
    }
    /** A prompt ignores keys just after it appears, so this presses until its choices are gone. */
    async function choose(answer: 'Yes' | 'No') {
      const pressed = () => {
        const key = new RegExp(`(\\d)\\. ${answer}`).exec(screen())?.[1];
        if (key) press(key);
        return key;
      };
      await expect.poll(pressed, { interval: 1000 }).toBeUndefined();
    }
    await shows(/❯/);
    return { screen, shows, choose, type };
  }

  const copy = join(home, 'served');
  const bridge = ['sh', '-c', '"$0" "$1" | tee "$2"', inject('nodePath'), inject('bridgePath'), copy];
  const added = await run(
    'mcp',
    'add',
    '--scope',
    'user',
    'gatehouse',
    '--env',
    `GATEHOUSE_HOME=${dataFolder}`,
    '--',
    ...bridge,
  );
  expect(added).toContain('Added');
  return { model, run, openInTmux, served: () => readFileSync(copy, 'utf8') };
}
