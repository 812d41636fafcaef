import { app } from 'electron';

const SWITCHES = ['remote-debugging-port', 'remote-debugging-pipe'];

/**
 * Ends an installed app that was started for remote debugging. No fuse covers these switches, and whoever
 * holds the debugger can press Approve.
 */
export function refuseRemoteDebugging(): void {
  const given = SWITCHES.find((name) => app.commandLine.hasSwitch(name));
  if (!app.isPackaged || given === undefined) return;
  console.error(`Gatehouse does not start with --${given}: it would let another program work the window.`);
  process.exit(2);
}
