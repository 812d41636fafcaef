import { readFileSync } from 'node:fs';
import { resolve } from 'node:path';
import { expect, test } from 'vitest';
import { tools } from '../../main/contract/tools.ts';
import { dataFolders } from '../../mcp-bridge/data-folder.ts';
import { INSTRUCTIONS, listTools } from '../../mcp-bridge/tool-list.ts';
import { REFERENCE_FILE, REGENERATE, toolReference } from '../../scripts/tool-reference.ts';
import { slashed } from '../support/portable.ts';

test('the tool list is small enough to load into every conversation, and has no noise', () => {
  const json = JSON.stringify({ tools: listTools() });
  expect(Buffer.byteLength(json)).toBeLessThan(28_000);
  expect(json).not.toMatch(/\$schema|\$ref|9007199254740991|oneOf/);
  expect(INSTRUCTIONS.length).toBeLessThan(4096);
});

test.each(listTools())('$name is annotated and flagged by its effect', ({ name, annotations, _meta }) => {
  const { effect } = tools[name];
  const changes = effect === 'changes_server' || effect === 'writes_local';
  expect(annotations).toMatchObject({ readOnlyHint: effect === 'reads', destructiveHint: changes });
  expect(_meta).toEqual(changes ? { 'anthropic/requiresUserInteraction': true } : undefined);
});

test('docs/tools.md says what the declarations say', async () => {
  const stale = `docs/tools.md is stale. Regenerate it with: ${REGENERATE}`;
  expect(readFileSync(REFERENCE_FILE, 'utf8'), stale).toBe(await toolReference());
});

test.each([
  ['linux', { GATEHOUSE_HOME: '/data', XDG_CONFIG_HOME: '/xdg' }, ['/data']],
  ['linux', { GATEHOUSE_HOME: '', XDG_CONFIG_HOME: '' }, ['/h/.config/Gatehouse']],
  ['linux', { XDG_CONFIG_HOME: '/h/.config/' }, ['/h/.config/Gatehouse']],
  ['linux', { XDG_CONFIG_HOME: '/xdg' }, ['/xdg/Gatehouse', '/h/.config/Gatehouse']],
  ['darwin', { XDG_CONFIG_HOME: '/xdg' }, ['/h/Library/Application Support/Gatehouse']],
  ['win32', {}, ['/h/AppData/Roaming/Gatehouse']],
])('on %s with %j the app is looked for in %j', (platform, env, folders) => {
  expect(dataFolders({ platform, env, home: resolve('/h') }).map(slashed)).toEqual(folders);
});
