const NEW_KEY = 'Make a new key with "ssh-keygen -t ed25519" and add its public half to the server.';

const MESSAGES = {
  needs_passphrase:
    'This key is locked with a passphrase. Type the one that was chosen when the key was made.',
  wrong_passphrase:
    "That passphrase does not unlock this key. Type the one that was chosen when the key was made; it is not the server's password.",
  public_key:
    'This is the public half of a key, which cannot log in. Choose the private half: usually the file of the same name without ".pub", or the ".ppk" file.',
  hardware_key:
    'This key lives on a security key such as a YubiKey (its type starts with "sk-"). It cannot be pasted: log in with a key file, and choose its file.',
  certificate:
    'This is a certificate. Choose the file of its private key instead, and keep the certificate beside that under the same name with "-cert.pub" added.',
  not_a_key:
    'This is not an SSH private key. Choose a file whose text starts with "-----BEGIN" or "PuTTY-User-Key-File", such as id_ed25519 in your .ssh folder.',
  unsupported: `Gatehouse logs in with Ed25519, ECDSA and RSA keys, and this key is of another type. ${NEW_KEY}`,
};

/** Why a key cannot be used. The message is for the owner, and never quotes the file. */
export class KeyProblem extends Error {
  override readonly name = 'KeyProblem';
  readonly kind: keyof typeof MESSAGES;

  constructor(kind: keyof typeof MESSAGES, message: string = MESSAGES[kind]) {
    super(message);
    this.kind = kind;
  }
}

export const damaged = () =>
  new KeyProblem(
    'not_a_key',
    'This key is damaged or cut short. Copy it again from its first line to its last, or choose the original file.',
  );

export const unsupportedEncryption = (cause: string) =>
  new KeyProblem(
    'unsupported',
    `${cause} Save the key again with the usual settings, by "ssh-keygen -p -f FILE" or in PuTTYgen, or load it into an SSH agent and log in with that.`,
  );

/** Throws unless ssh2 can log in with a key of this type, as SSH names it. */
export function requireUsableType(type: string): void {
  if (type.startsWith('sk-')) throw new KeyProblem('hardware_key');
  if (type.includes('-cert-')) throw new KeyProblem('certificate');
  if (type === 'ssh-dss') {
    throw new KeyProblem('unsupported', `This is a DSA key, which is no longer safe to use. ${NEW_KEY}`);
  }
  if (!/^(ssh-rsa|ssh-ed25519|ecdsa-sha2-nistp(256|384|521))$/.test(type))
    throw new KeyProblem('unsupported');
}
