/** `npm run endure -- --seed 1 --calls 10000`. It exits with 1 when a promise is broken. */
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { broken, CHECKS } from './checks.ts';
import type { Gauge } from './evidence.ts';
import { endure, FEWEST_CALLS } from './run.ts';

const MOST_CALLS = 100_000;
const CASES_SHOWN = 10;

function settings() {
  try {
    const { values } = parseArgs({
      options: { seed: { type: 'string', default: '1' }, calls: { type: 'string', default: '10000' } },
    });
    const whole = (name: keyof typeof values, least: number, most: number) => {
      const value = /^\d+$/.test(values[name]) ? Number(values[name]) : NaN;
      if (value >= least && value <= most) return value;
      throw new Error(`--${name} takes a whole number from ${least} to ${most}, not "${values[name]}".`);
    };
    return { seed: whole('seed', 0, 2 ** 32), calls: whole('calls', FEWEST_CALLS, MOST_CALLS) };
  } catch (error) {
    console.error(`${(error as Error).message}\nUsage: npm run endure -- [--seed N] [--calls N]`);
    return process.exit(2);
  }
}

const mb = (bytes: number) => `${(bytes / 1e6).toFixed(1)} MB`;

function showGauge(gauge: Gauge) {
  console.log(
    `${gauge.calls} calls: engine ${gauge.launch} has ${mb(gauge.engineHeap)} live, ${mb(gauge.engineResident)} resident, ` +
      `${gauge.engineDescriptors} descriptors; bridge ${mb(gauge.bridgeResident)}, ${gauge.bridgeDescriptors} descriptors; ` +
      `${gauge.connections} connections, ${gauge.channels} channels`,
  );
}

function tally(title: string, items: string[]) {
  const counts = [...Map.groupBy(items, (item) => item)].sort(
    ([, one], [, other]) => other.length - one.length,
  );
  console.log(`${title}: ${counts.map(([item, all]) => `${all.length} ${item}`).join(', ')}`);
}

const plan = settings();
const began = performance.now();
await using undo = new AsyncDisposableStack();
process.once('SIGINT', () => void undo.disposeAsync().finally(() => process.exit(130)));
const programs = {
  bridgePath: join(import.meta.dirname, '../../out/bridge/gatehouse-mcp.mjs'),
  nodePath: process.env.npm_node_execpath ?? 'node',
};
const run = await endure({ ...plan, ...programs, onRound: showGauge }, undo);
const evidence = run.evidence();
const { log } = evidence;

console.log(
  `\nSeed ${plan.seed}: ${log.length} calls in ${Math.round((performance.now() - began) / 1000)} s`,
);
tally(
  'Tools',
  log.map(({ tool }) => tool),
);
tally(
  'Answers',
  log.map(({ outcome }) => outcome),
);
tally('Faults', run.faults);
console.log(`Owner: ${run.answers.approved} approved, ${run.answers.denied} denied\n`);

const failures = broken(evidence);
for (const name of Object.keys(CHECKS)) {
  const cases = failures[name] ?? [];
  console.log(cases.length === 0 ? `held    ${name}` : `BROKEN  ${name}, in ${cases.length} cases`);
  for (const one of cases.slice(0, CASES_SHOWN)) console.log(`          ${one}`);
}
process.exitCode = Object.keys(failures).length === 0 ? 0 : 1;
