import { expect, test } from 'vitest';
import { answerOf } from '../support/assistant.ts';
import { during, letIn } from '../support/engine.ts';
import { startServer } from '../support/sshd.ts';

test("whatever wait_s says, a call answers within the client's default limit, and its work runs on", async () => {
  const server = await during(startServer());
  const app = await during(letIn(server));
  const call = async (name: string, args: object) =>
    answerOf(await app.assistant.client.callTool({ name, arguments: { ...args, wait_s: 300 } }));
  const { job } = (await app.exec('sleep 421', { wait_s: 0 })).headers;
  const { terminal } = (await app.approving(app.call('terminal_open'))).headers;

  const [started, read, sent] = await Promise.all([
    call('remote_exec', { command: 'sleep 422; touch x' }),
    call('job_read', { job }),
    call('terminal_send', { terminal, text: 'sleep 423' }),
  ]);
  expect(started.headers).toMatchObject({ status: 'running', job: expect.stringMatching(/^j\d+$/) });
  expect(read.headers.status).toBe('running');
  expect(sent.isError).toBe(false);
  expect(server.processes()).toEqual(expect.arrayContaining(['sleep 421', 'sleep 422', 'sleep 423']));
});
