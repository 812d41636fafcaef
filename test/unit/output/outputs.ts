import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { onTestFinished } from 'vitest';
import {
  JobOutput,
  type JobOutputOptions,
  type ReadRequest,
} from '../../../main/engine/platform/output/index.ts';

export function scratchFolder(): string {
  const folder = mkdtempSync(join(tmpdir(), 'gatehouse-output-'));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }));
  return folder;
}

export function running(options: Partial<JobOutputOptions> = {}) {
  const spoolPath = options.spoolPath ?? join(scratchFolder(), 'j1');
  const output = new JobOutput({
    job: 'j1',
    command: 'run',
    encoding: 'utf-8',
    known: [],
    ...options,
    spoolPath,
  });
  onTestFinished(() => output.end());
  const print = (text: string, stream: 'stdout' | 'stderr' = 'stdout') =>
    output.write(stream, Buffer.from(text));
  return { output, print, spoolPath };
}

export function ended(stdout: string, options: Partial<JobOutputOptions> = {}): JobOutput {
  const { output, print } = running(options);
  print(stdout);
  output.end();
  return output;
}

export function numbered(count: number, line = (number: number) => `step ${number} went well`): string {
  return Array.from({ length: count }, (_, index) => `${line(index + 1)}\n`).join('');
}

/** The first job_read call that a body suggests after `lead`, as a request. */
export function suggestedCall(body: string, lead = ''): ReadRequest {
  const { output = 'auto', ...rest } = JSON.parse(
    /job_read (\{.*?\})/.exec(body.slice(body.indexOf(lead)))?.[1] ?? '',
  );
  return { mode: output, ...rest };
}
