/** The assistant's shell on a Windows computer, which has no POSIX shell to prepare with. */
import { statSync } from 'node:fs';
import { win32 } from 'node:path';
import { Refusal } from '../../../../contract/refusal.ts';
import { newToken } from '../../../core/processes/command.ts';
import type { Launch, LaunchRequest } from './launch.ts';
import { MARK } from './shell-setup.ts';

const WITHOUT_HISTORIES = { NODE_REPL_HISTORY: '', PSQL_HISTORY: 'NUL', SQLITE_HISTORY: 'NUL' };

/**
 * PSReadLine would save the assistant's lines, and show it the owner's. $LASTEXITCODE is only a program's, and is
 * stale after a cmdlet has failed, which leaves a new error instead. $? is stale after a line that does not parse.
 */
const powerShellSetup = (token: string) => `Remove-Module PSReadLine -ErrorAction Ignore;
$global:GatehouseState = @{ Prompt = $function:prompt; Error = $Error | Select-Object -First 1 };
function global:prompt {
  $succeeded = $?;
  $newest = $Error | Select-Object -First 1;
  $line = Get-History -Count 1;
  $ran = $line.Id -ne $GatehouseState.Line -and $line.ExecutionStatus -eq 'Completed';
  $GatehouseState.Line = $line.Id;
  $hasError = -not [object]::ReferenceEquals($newest, $GatehouseState.Error);
  $code = if ($ran -and $succeeded) { 0 } elseif ($hasError) { 1 } elseif ($ran -and $global:LASTEXITCODE) { $global:LASTEXITCODE };
  $GatehouseState.Error = $newest;
  [Console]::Write(('{0}]${MARK};${token};bare;{1};{2}{3}' -f [char]27, $code, $PWD.Path, [char]7));
  & $GatehouseState.Prompt
}`;

/** The arguments that make a shell mark its prompts. cmd's prompt cannot hold an exit code. */
function markingArguments(name: string, token: string): string[] {
  if (name === 'cmd') return ['/k', 'prompt', `$E]${MARK};${token};bare;;$P$E\\$P$G`];
  if (name !== 'powershell' && name !== 'pwsh') return [];
  // Unlike a file, this is no matter for the execution policy. It holds no double quote, which Windows would eat.
  return ['-NoLogo', '-NoExit', '-Command', powerShellSetup(token).replace(/\s*\n\s*/g, ' ')];
}

export function windowsLaunch({ shell = 'powershell', cwd, env }: LaunchRequest): Launch {
  if (cwd !== undefined && !statSync(cwd, { throwIfNoEntry: false })?.isDirectory())
    throw new Refusal('not_found', `The folder ${cwd} does not exist or cannot be entered.`);
  const name = win32.parse(shell).name.toLowerCase();
  const token = newToken();
  const args = markingArguments(name, token);
  const nothing = () => Promise.resolve();
  return {
    name,
    token,
    marks: args.length > 0,
    run: [win32.extname(shell) ? shell : `${shell}.exe`, ...args],
    local: { cwd, env: { ...WITHOUT_HISTORIES, ...env } },
    proceed: nothing,
    cleanUp: nothing,
  };
}
