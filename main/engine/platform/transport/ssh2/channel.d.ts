declare module 'ssh2/lib/Channel.js' {
  import type { ClientChannel } from 'ssh2';

  /** Lets the server send a whole window again. */
  export function windowAdjust(channel: ClientChannel): void;
}

declare module 'ssh2/lib/protocol/utils.js' {
  /** `convertSignature` turns OpenSSL's form of a signature into SSH's. */
  const utils: { convertSignature(signature: Buffer, keyType: string): Buffer };
  export default utils;
}

declare module 'ssh2/lib/protocol/SFTP.js' {
  import type { SFTPWrapper } from 'ssh2';

  export const SFTP: new (
    client: object,
    channel: object,
  ) => SFTPWrapper & { _init(): void; push(data: Buffer | null): void };
}
