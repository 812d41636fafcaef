/** The delay relay in a process of its own, so that its work does not hold up the client that is timed. */
import { startRelay } from '../test/support/relay.ts';

const [targetPort, roundTripMs] = process.argv.slice(2);
const relay = await startRelay(Number(targetPort), { delayMs: Number(roundTripMs) / 2 });
console.log(relay.port);
process.stdin.resume().on('end', () => process.exit());
