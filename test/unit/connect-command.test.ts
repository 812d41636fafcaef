import { describe, expect, test } from 'vitest';
import { bridgeCommand, connectCommand } from '../../main/electron/connect-command.ts';

describe('the command that starts the bridge', () => {
  test.each([
    [
      'linux',
      '/opt/Gatehouse/resources/app.asar/out/main',
      '/opt/Gatehouse/gatehouse',
      '/opt/Gatehouse/gatehouse-mcp',
    ],
    [
      'darwin',
      '/G.app/Contents/Resources/app.asar/out/main',
      '/G.app/Contents/MacOS/Gatehouse',
      '/G.app/Contents/MacOS/gatehouse-mcp',
    ],
    ['win32', 'C:\\G\\resources\\app.asar\\out\\main', 'C:\\G\\Gatehouse.exe', 'C:\\G\\gatehouse-mcp.exe'],
  ] as const)(
    'is the executable beside an app installed on %s',
    (platform, scriptFolder, executable, command) => {
      expect(bridgeCommand({ platform, scriptFolder, executable, node: '/bin/node' })).toEqual({
        command,
        args: [],
      });
    },
  );

  test.each([
    ['/home/a/.nvm/bin/node', '/home/a/.nvm/bin/node'],
    [undefined, 'node'],
  ])('is the bundle otherwise, and when Node is %s it is run by %s', (node, command) => {
    const checkout = {
      platform: 'linux',
      scriptFolder: '/g/out/main',
      executable: '/e/electron',
      node,
    } as const;
    expect(bridgeCommand(checkout)).toEqual({ command, args: ['/g/out/bridge/gatehouse-mcp.mjs'] });
  });
});

describe('the connect line', () => {
  test('is plain for a plain path', () => {
    expect(connectCommand({ command: '/opt/g/bridge', args: [] }, null, 'linux')).toBe(
      'claude mcp add --scope user gatehouse -- /opt/g/bridge',
    );
  });

  test('puts a Windows path in double quotes', () => {
    expect(connectCommand({ command: 'C:\\My Apps\\b.exe', args: [] }, null, 'win32')).toMatch(
      / -- "C:\\My Apps\\b.exe"$/,
    );
  });
});
