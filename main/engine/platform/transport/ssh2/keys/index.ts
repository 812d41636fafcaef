import type { ParsedKey } from 'ssh2';
import { loadOpenSsh, OPENSSH_LABEL, readHeader } from './openssh.ts';
import { loadPem } from './pem.ts';
import { KeyProblem, requireUsableType } from './problem.ts';
import { isPutty, loadPutty, puttySection } from './putty.ts';
import { keyText, privateBlock } from './text.ts';
import { typeOfBlob } from './wire.ts';

export { KeyProblem } from './problem.ts';
export { MAX_KEY_BYTES } from './text.ts';

/** The blob of a one-line public key, or of one as PuTTYgen saves it (RFC 4716). */
function publicFileBlob(text: string): Buffer | undefined {
  const base64 = text.includes('BEGIN SSH2 PUBLIC KEY')
    ? /^AAAA[A-Za-z0-9+/=\n]+/m.exec(text)?.[0]
    : /(?:^|\s)(?:ssh|ecdsa|sk)-[\w@.-]{1,64} (AAAA[A-Za-z0-9+/=]+)/.exec(text)?.[1];
  return base64 ? Buffer.from(base64, 'base64') : undefined;
}

function problemOfOtherFile(text: string): KeyProblem {
  const blob = publicFileBlob(text);
  if (blob) requireUsableType(typeOfBlob(blob));
  if (blob || /-----BEGIN (RSA )?PUBLIC KEY-----/.test(text)) return new KeyProblem('public_key');
  if (text.includes('-----BEGIN CERTIFICATE-----')) {
    return new KeyProblem(
      'certificate',
      "This is a website's certificate, not an SSH key. Choose the private key that you log in to the server with.",
    );
  }
  if (/BEGIN SSH2 ENCRYPTED PRIVATE KEY|^SSH PRIVATE KEY FILE FORMAT/.test(text)) {
    return new KeyProblem(
      'unsupported',
      'This key is in the format of SSH.com or of SSH 1. Open it in PuTTYgen and save it again, or make a new key.',
    );
  }
  return new KeyProblem('not_a_key');
}

/** A key that has made a good signature, or a `KeyProblem`. A passphrase that is not needed is ignored. */
export async function loadPrivateKey(bytes: Buffer, passphrase: string | undefined): Promise<ParsedKey> {
  const text = keyText(bytes);
  if (isPutty(text)) return loadPutty(text, passphrase);
  const block = privateBlock(text);
  if (!block) throw problemOfOtherFile(text);
  return block.label === OPENSSH_LABEL ? loadOpenSsh(block.body, passphrase) : loadPem(block, passphrase);
}

/** The public key as SSH sends it, from a public key file or from an OpenSSH or PuTTY key, even a locked one. */
export function publicKeyOf(bytes: Buffer): Buffer | undefined {
  try {
    const text = keyText(bytes);
    if (isPutty(text)) return puttySection(text, 'Public');
    const block = privateBlock(text);
    return block?.label === OPENSSH_LABEL ? readHeader(block.body).publicBlob : publicFileBlob(text);
  } catch (error) {
    if (error instanceof KeyProblem) return undefined;
    throw error;
  }
}
