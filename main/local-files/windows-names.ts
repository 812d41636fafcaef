/* eslint-disable no-control-regex -- Windows allows no control character in a name */

export const NOT_ON_WINDOWS = 'not a name that Windows allows';

/** A backslash would start a path of its own, and a colon a hidden stream of another file. */
const FORBIDDEN = /[<>:"\\|?*\x00-\x1f]|[. ]$/;
/** Node can make these, but other programs take them for a device, and can neither open nor delete them. */
const DEVICE = /^(con|prn|aux|nul|(com|lpt)[1-9¹²³]|con(in|out)\$) *(\.|$)/i;

/** Whether this computer runs Windows, and one of the names cannot be a file's there. */
export const windowsRefuses = (names: string[]) =>
  process.platform === 'win32' && names.some((name) => FORBIDDEN.test(name) || DEVICE.test(name));
