/** The core and every feature, with a host that runs nothing. It needs no root, no SSH server and no bridge. */
import { onTestFinished } from 'vitest';
import { BLANK_FORM } from '../../main/contract/settings.ts';
import { NO_LOCAL_FILES } from '../../main/engine/core/access/local-files.ts';
import { createCore } from '../../main/engine/core/index.ts';
import { Resources } from '../../main/engine/core/resources.ts';
import { OwnerEvents } from '../../main/engine/core/window/events.ts';
import { windowRouter } from '../../main/engine/core/window/router.ts';
import { createFeatures } from '../../main/engine/features/index.ts';
import { localFilesIn } from '../../mcp-bridge/local/in-process.ts';
import { memoryDesktop } from './memory-desktop.ts';
import { eventually, scratchFolder } from './scratch.ts';

/**
 * A command that `failing` has marked ends with code 3. Every other one succeeds, and none prints anything.
 * The scripts with which Gatehouse looks at files all fail, so no command is known.
 */
function fakeHost(name: string, ran: { server: string; script: string }[]) {
  const facts = {
    posix: true,
    hostName: name,
    machineId: '',
    uid: 1000,
    home: `/home/${name}`,
    system: 'Linux',
    programs: new Set(['bash']),
    statStyle: 'gnu',
    hostKey: `key of ${name}`,
  };
  async function run({ text, began, stdout }) {
    const ends = [...text.matchAll(/^printf '(\w+)%03d'/gm)].map(([, mark]) => `${mark}127`);
    if (ends.length > 0) {
      stdout(Buffer.from(ends.join('')));
      return { code: 0, signal: null, note: '' };
    }
    ran.push({ server: name, script: text });
    began?.(1);
    stdout?.(Buffer.from('\n'));
    return { code: Number(/; exit (\d+) # fake/.exec(text)?.[1] ?? 0), signal: null, note: '' };
  }
  return { connected: true, facts: async () => facts, shell: async () => ({ run, release() {} }) };
}

export const failing = (command: string) => `${command}; exit 3 # fake`;

/** Lets an assistant into one server for each name, at that level, with the rules accepted. */
export async function onFakeHosts(levels: Record<string, string>, { confirms = true } = {}) {
  const options = {
    dataFolder: scratchFolder(),
    homeFolder: scratchFolder(),
    connectCommand: '',
    desktop: memoryDesktop(),
    localFilesIn,
  };
  const nothing = () => undefined;
  const events = new OwnerEvents(() => features.state());
  const core = await createCore(options, {
    events,
    registry: () => features.registry,
    changed: nothing,
    accessChanged: nothing,
  });
  const features = createFeatures(core, new Resources({ ...core, isLetIn: () => true, changed: nothing }));
  const ran = [];
  core.hosts.borrow = ({ name }) => ({ host: fakeHost(name, ran), release: nothing });
  core.admission.windowOpen = true;
  onTestFinished(() => {
    core.jobs.close();
    core.store.close();
  });

  const owner = windowRouter(features.requests, core.jobs);
  const { signal } = new AbortController();
  const caller = {
    id: 'test',
    name: 'test',
    confirms,
    local: NO_LOCAL_FILES,
    readHashes: new Map(),
    acceptedRules: new Set(),
    gone: signal,
  };
  for (const [name, level] of Object.entries(levels)) {
    const form = { ...BLANK_FORM, name, address: `${name}.example`, user: 'deploy' };
    const { serverId } = await owner('saveServer', { serverId: null, form, password: 'Fake-password-1' });
    await owner('setAccess', { serverId, level, timeLimitMinutes: null });
    await owner('setLetIn', { serverId, on: true });
    caller.acceptedRules.add(core.rules.of(core.servers.get(serverId)).id);
  }

  const textOf = async (tool: string, args = {}) =>
    (await core.pipeline.call({ caller, tool, args, signal, waitsFor: nothing })).text;
  async function call(tool: string, args = {}) {
    const text = await textOf(tool, args);
    return Object.fromEntries(
      text
        .split('\n\n')[0]
        .split('\n')
        .map((line) => line.split(/: (.*)/).slice(0, 2)),
    );
  }
  const nextCard = () =>
    eventually(() => core.approvals.views[0] ?? Promise.reject(new Error('No card waits.')));
  /** Gives the owner's answer to the card that the call raises. Returns that card and the result's headers. */
  async function answering(answer: 'approve' | 'deny', calling) {
    const card = await nextCard();
    await owner(answer, { job: card.job, note: '' });
    return { card, headers: await calling };
  }
  /** The servers on which a script with this text has run, in order. */
  const whereRan = (text: string) =>
    ran.filter(({ script }) => script.includes(text)).map(({ server }) => server);
  return { core, owner, call, textOf, answering, whereRan };
}
