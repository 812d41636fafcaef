import type { ParsedKey } from 'ssh2';
import utils from 'ssh2/lib/protocol/utils.js';
import { AGENT, serveAgent } from '../../agent-protocol.ts';
import { fields, uint32, WireReader } from './wire.ts';

const [RSA_SHA_256, RSA_SHA_512] = [2, 4];

function signature(key: ParsedKey, data: Buffer, flags: number): Buffer {
  const bits = key.type !== 'ssh-rsa' ? 0 : flags & RSA_SHA_512 ? 512 : flags & RSA_SHA_256 ? 256 : 0;
  if (bits) return fields(`rsa-sha2-${bits}`, key.sign(data, `sha${bits}`));
  return fields(key.type, utils.convertSignature(key.sign(data), key.type));
}

/** An agent that signs once, so that another program can log in with a key that is only in memory. */
export function serveKey(key: ParsedKey) {
  const blob = key.getPublicSSH();
  let hasSigned = false;
  return serveAgent(() => (request) => {
    if (request[0] === AGENT.list)
      return Buffer.concat([Buffer.of(AGENT.listed), uint32(1), fields(blob, '')]);
    const reader = new WireReader(request.subarray(1));
    if (hasSigned || request[0] !== AGENT.sign || !reader.field().equals(blob)) return undefined;
    hasSigned = true;
    return Buffer.concat([Buffer.of(AGENT.signed), fields(signature(key, reader.field(), reader.uint32()))]);
  });
}
