/**
 * The link between a bridge and the app: JSON-RPC (vscode-jsonrpc) over a local socket, with one
 * parameter object for each method. It offers the assistant's tools and nothing else.
 */
import { z } from 'zod';
import { chunk } from './link-bytes.ts';
import { refusalCode } from './refusal.ts';
import { toolResult } from './result.ts';

export const LINK_VERSION = 2;

/** Written to the data folder, mode 0600, at each launch. It may outlive an app that was killed. */
export const LINK_FILE = 'link.json';
export const linkFile = z.object({ socket: z.string(), token: z.string() });

/** A proof is the hex HMAC-SHA256 of this text, keyed with the token. The nonce is the other side's. */
export const proofText = (prover: 'app' | 'bridge', nonce: string) => `${prover}:${nonce}`;

const nonce = z.string().min(16).max(128);
const empty = z.object({});

export const clientInfo = z.object({ name: z.string().max(200), version: z.string().max(200) });
export type ClientInfo = z.infer<typeof clientInfo>;

/** What `gatehouse-mcp doctor` learns from the app. `trouble` is what the app knows already: it dials nothing. */
export const checkup = z.object({
  windowOpen: z.boolean(),
  keychainWorks: z.boolean(),
  problems: z.int(),
  letIn: z.array(z.object({ name: z.string(), trouble: refusalCode.nullable() })),
  clients: z.array(z.string()),
});
export type Checkup = z.infer<typeof checkup>;

/** Bridge to app. `hello` keeps its shape in every version, so that either side can name a mismatch. */
export const appMethods = {
  hello: {
    params: z.object({ version: z.int(), nonce }),
    result: z.object({ version: z.int(), proof: z.string(), nonce }),
  },
  prove: {
    params: z.object({
      proof: z.string(),
      client: clientInfo,
      folder: z.string().max(4096),
      /** Random, and the same at each launch of the app for as long as the client's MCP session lasts. */
      id: nonce.optional(),
    }),
    result: empty,
  },
  /** Answered at once: tells an app that is busy with a long call from one that hangs. */
  ping: { params: empty, result: empty },
  checkup: { params: empty, result: checkup },
  /** The app validates the arguments. Cancelling the request cancels a job that has not been returned yet. */
  call: {
    params: z.object({ call: z.int(), tool: z.string().max(200), arguments: z.unknown() }),
    result: toolResult,
  },
};

/**
 * The notification `listed`, bridge to app, ahead of any call that it bears on. `flagged` says that the
 * client can hold no list of tools but one with the confirmation flag. Until it is sent, that is false.
 */
export const listed = z.object({ flagged: z.boolean() });

/**
 * The notification `offer`, app to bridge, ahead of the answer to `prove` and at each change: what the app
 * offers besides its tools. `prompts` are the recipes.
 */
export const bridgeConfig = z.object({
  confirmationFlag: z.boolean(),
  prompts: z.array(
    z.object({
      recipe: z.string(),
      description: z.string(),
      parameters: z.array(z.object({ name: z.string(), description: z.string(), required: z.boolean() })),
    }),
  ),
});
export type BridgeConfig = z.infer<typeof bridgeConfig>;

/** The notification `gaveUp`, bridge to app, in place of a call's cancellation: the client has stopped waiting, but nobody asked to end the work. */
export const gaveUp = z.object({ call: z.int() });

/** The notification `progress`, app to bridge, about once a second while a call waits. */
export const progress = z.object({ call: z.int(), message: z.string() });

/** The JSON-RPC error code by which a bridge refuses a `local/…` request; the error's data is `refused`. */
export const REFUSED = 1000;
export const refused = z.object({ code: refusalCode });

/** App to bridge: one variable of the bridge's environment, or null if it is not set. Early bridges lack the method. */
export const readVariable = {
  method: 'env/read',
  params: z.object({ name: z.string() }),
  result: z.object({ value: z.string().nullable() }),
};

/** The most bytes in one `local/read` or `local/write`. */
export const CHUNK_BYTES = 512 * 1024;

const place = z.object({
  path: z.string(),
  /** Folders that the owner added to those that the bridge may touch. */
  ownerFolders: z.array(z.string()),
});
const transfer = z.object({ transfer: z.int() });

const localEntry = z.object({
  /** Absolute, with links resolved. */
  path: z.string(),
  kind: z.enum(['file', 'folder', 'missing']),
  size: z.number(),
  mode: z.int(),
  mtimeMs: z.number(),
});
export type LocalEntry = z.infer<typeof localEntry>;

/** What went through a transfer, and one line for each entry that was left out, with the reason. */
const transferReport = z.object({ files: z.int(), bytes: z.number(), leftOut: z.array(z.string()) });
export type TransferReport = z.infer<typeof transferReport>;

/** A .gitignore file. Its rules hold for the names that start with `within`, once `lead` has taken the place of that. */
const ignoreFile = z.object({ within: z.string(), lead: z.string(), text: z.string() });
export type IgnoreFile = z.infer<typeof ignoreFile>;

const named = { name: z.string(), mode: z.int(), mtimeMs: z.number() };
const manifest = z.object({
  /** Parents first. */
  entries: z.array(
    z.discriminatedUnion('kind', [
      z.object({ ...named, kind: z.literal('folder') }),
      z.object({ ...named, kind: z.literal('link'), target: z.string() }),
      z.object({ ...named, kind: z.literal('file'), size: z.int().min(0) }),
    ]),
  ),
  leftOut: z.array(z.string()),
  ignored: z.array(z.string()),
  ignoreFiles: z.array(ignoreFile),
});
export type Manifest = z.infer<typeof manifest>;

/** Starts the SHA-256 digests or the contents of these entries of the manifest, one straight after another. */
const want = z.object({ of: z.enum(['hashes', 'contents']), entries: z.array(z.int()) });

/**
 * App to bridge. A file travels as its bytes; a folder as an uncompressed tar stream with names relative
 * to it. Chunks are handled in the order of their requests, of which several may be in flight.
 */
export const bridgeMethods = {
  'local/describe': { params: place, result: localEntry },
  /** With `manifest`, a folder is listed, and read by `want`. An older bridge answers without one, and sends the tar stream. */
  'local/startRead': {
    params: place.extend({
      exclude: z.array(z.string()),
      manifest: z.object({ gitignore: z.boolean() }).optional(),
    }),
    result: transfer.extend({ manifest: manifest.optional() }),
  },
  /** Empty data is the end. */
  'local/read': { params: transfer.extend({ want: want.optional() }), result: z.object({ data: chunk }) },
  'local/startWrite': {
    params: place.extend({
      kind: z.enum(['file', 'folder']),
      /** For a folder: also remove what the archive lacks, except what is excluded or out of bounds. */
      replace: z.boolean(),
      exclude: z.array(z.string()),
      preserveTimes: z.boolean(),
      /** Of the source. A new file or top folder gets it, less the umask; an existing one keeps its own. */
      mode: z.int(),
      mtimeMs: z.number(),
    }),
    result: transfer,
  },
  'local/write': { params: transfer.extend({ data: chunk }), result: empty },
  /** Ends a read, or puts what was written in its place. Until then the destination is untouched. */
  'local/finish': { params: transfer, result: transferReport },
  'local/abort': { params: transfer, result: empty },
};
export type BridgeMethod = keyof typeof bridgeMethods;
export type BridgeParams<Method extends BridgeMethod> = z.infer<(typeof bridgeMethods)[Method]['params']>;
export type LocalFiles = {
  [Method in BridgeMethod]: (params: BridgeParams<Method>) => Promise<BridgeResult<Method>>;
};
export type BridgeResult<Method extends BridgeMethod> = z.infer<(typeof bridgeMethods)[Method]['result']>;
