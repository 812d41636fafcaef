import { execFileSync } from 'node:child_process';
import { fileURLToPath } from 'node:url';
import { expect, test } from 'vitest';

const script = fileURLToPath(new URL('../../../scripts/policy-check.ts', import.meta.url));

test('policy:check answers once for each line, whatever the line endings', () => {
  const input = '\ufeffls\r\n\r\nreboot\nls\rpwd\ntouch a';
  const output = execFileSync(process.execPath, [script], { input, encoding: 'utf8' });
  const answers = output
    .trimEnd()
    .split('\n')
    .map((line) => JSON.parse(line));
  expect(answers).toEqual(
    ['inspect', 'ask', 'tripwire', 'ask', 'ask'].map((verdict) => ({ verdict, why: expect.any(String) })),
  );
}, 30_000);
