export { isKnownEncoding } from './decode.ts';
export { cleanText } from './escapes.ts';
export { JobOutput, type JobOutputOptions } from './job-output.ts';
export type { KnownSecret } from './mask/known.ts';
export { holdsPlaceholder, PlaceholderWatch } from './mask/placeholder.ts';
export { type MaskedFile, maskFile, maskText } from './mask/whole.ts';
export { checkPattern } from './read/pattern.ts';
export type { OutputMode, Reading, ReadRequest } from './read/reading.ts';
export { pruneSpools } from './spool/prune.ts';
