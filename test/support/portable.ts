/** For test/core and test/unit, which run on macOS and Windows too. */

/** The mode of a file that only its owner may read. Windows has no modes, and reports this for any file. */
export const PRIVATE_MODE = process.platform === 'win32' ? 0o666 : 0o600;

/** A path as Linux would spell it, without a drive. */
export const slashed = (path: string) => path.replaceAll('\\', '/').replace(/^[A-Z]:/i, '');
