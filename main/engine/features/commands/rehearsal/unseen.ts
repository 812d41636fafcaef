/** What a rehearsal could not see, in words. These may go to the assistant, so none of them come from the command's run. */
import type { Effect, EffectOf } from '../../../../contract/effects.ts';
import { oneLine } from '../../../../contract/result.ts';
import { counted } from '../../../../contract/words.ts';
import { decoded, type Report } from './report.ts';

const ACTIONS = new Map<string, EffectOf<'service'>['action']>([
  ['start', 'start'],
  ['stop', 'stop'],
  ['restart', 'restart'],
  ['try-restart', 'restart'],
  ['reload-or-restart', 'restart'],
  ['reload', 'reload'],
  ['force-reload', 'reload'],
]);

const shortName = (unit: string) => unit.replace(/\.service$/, '');

/** A script could pass any file's content as a name, so only those count that the server or the command's text has. */
export function serviceEffects(report: Report, script: string): Effect[] {
  const known = new Set([...report.all('unit'), ...script.split(/[^\w@.:-]+/)].map(shortName));
  const effects = new Map<string, Effect>();
  for (const call of report.all('call')) {
    const [program, ...words] = call.split(' ').filter((word) => word && !word.startsWith('-'));
    const [verb = '', ...units] = program === 'systemctl' ? words : words.slice(0, 2).reverse();
    const action = ACTIONS.get(verb);
    for (const name of units.map(shortName)) {
      if (action && name && known.has(name))
        effects.set(`${action} ${name}`, { kind: 'service', action, name });
    }
  }
  return [...effects.values()];
}

function named(paths: string[]): string {
  const shown = paths.slice(0, 3).map((path) => oneLine(decoded(path).slice(0, 200)));
  return shown.join(', ') + (paths.length > shown.length ? ' and others' : '');
}

function ending(report: Report, seconds: number): string | false {
  const rest = 'so the preview could not see what it does after that.';
  if (report.has('timed_out')) return `The trial was stopped after ${counted(seconds, 'second')}, ${rest}`;
  if (report.has('crowded')) return `The trial was stopped because it started too many processes, ${rest}`;
  return (
    report.all('exit')[0] !== '0' &&
    'The command ended with an error on the copy. On the real server it may get further and change more.'
  );
}

export function unseenIn(report: Report, seconds: number, unnamed: boolean): string[] {
  const [sockets, hidden] = [report.all('socket').filter(Boolean), report.all('hidden')];
  const resolve = report.pathResolver();
  const large = report.all('large').flatMap((path) => resolve(path) ?? []);
  return [
    'This was a trial on a copy of the server’s files. The real run may differ.',
    ending(report, seconds),
    report.has('full') && 'The copy seems to have run out of space, so some changes may be missing here.',
    large.length > 0 &&
      `The copy had no room for ${named(large)}, so the preview could not see a change there.`,
    report.has('call') &&
      'It called the service manager, which the trial only imitates. The preview could not see what services would do, and the command may act differently on their real answers.',
    sockets.length > 0 &&
      `It tried to reach a running program, such as a database, through ${named(sockets)}. The preview could not see what it would do there.`,
    report.has('network') &&
      'It seems to have tried to use the network or a running program, which the copy cannot reach. The preview could not see what it would fetch, send or change there.',
    report.has('denied') &&
      'It seems to have tried something that the copy does not allow. The preview could not see what that would do.',
    hidden.length > 0 && `The copy lacked ${named(hidden)}, so the preview could not see what happens there.`,
    unnamed &&
      'It changed files whose names are not valid text. They are not listed, and no copy of them is kept.',
  ].filter((sentence) => sentence !== false);
}
