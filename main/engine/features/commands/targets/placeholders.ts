/**
 * The output of `date` is known only when the command runs. A placeholder stands in for it, so that the steps
 * around `cp a a.$(date +%F)` can still be followed. It holds the arguments of `date` between two noncharacters.
 */
const PLACEHOLDER = /\ufdd0([0-9a-f]*)\ufdd1/g;

export const hasPlaceholder = (text: string) => text.includes('\ufdd0');

export const placeholder = (dateArguments: string) =>
  `\ufdd0${Buffer.from(dateArguments).toString('hex')}\ufdd1`;

export const fillPlaceholders = (text: string, value: (dateArguments: string) => string) =>
  text.replace(PLACEHOLDER, (_, hex: string) => value(Buffer.from(hex, 'hex').toString()));
