import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { World } from './app-world.ts';
import { eventually } from './scratch.ts';

function filesBelow(folder: string): string[] {
  return readdirSync(folder, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map((entry) => join(entry.parentPath, entry.name));
}

/** Names each place where the secret stands: in a result, a log, the page, a process's start-up data or a file. */
export async function placesThatHold(secret: string, world: World): Promise<string[]> {
  const { app, assistant, server } = world;
  // A file can be renamed, or a process end, between the listing and the reading. Then all are listed again.
  const files = await eventually(async () =>
    [
      ...[world.dataFolder, world.desktop.home, world.project, server.home].flatMap(filesBelow),
      ...[...(await app.pids()), assistant.pid].flatMap((pid) => [
        `/proc/${pid}/cmdline`,
        `/proc/${pid}/environ`,
      ]),
    ].map((file) => [file, readFileSync(file)] as const),
  );
  const places = Object.entries({
    results: JSON.stringify(world.answers),
    "the app's log": app.printed(),
    "the bridge's log": assistant.stderr(),
    "the server's log": server.log(),
    "the server's processes": server.processes().join('\n'),
    'the page': await app.page.content(),
    'the state that the page is given': JSON.stringify(
      await app.page.evaluate('gatehouse.request("state", {})'),
    ),
    ...Object.fromEntries(files),
  });
  const bytes = Buffer.from(secret);
  const forms = [bytes, Buffer.from(secret, 'utf16le'), bytes.toString('base64'), bytes.toString('hex')];
  return places
    .filter(([, content]) => forms.some((form) => Buffer.from(content).includes(form)))
    .map(([place]) => place);
}
