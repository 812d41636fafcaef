/** What the owner must be warned of before a plan runs. */

export type HazardCode =
  | 'dangerous_command'
  /** It changes a file that logins, the start of the server or Undo depend on. */
  | 'critical_path'
  /** It sweeps through a folder that the server or its data depends on. */
  | 'vital_folder'
  | 'secret_file'
  | 'device'
  /** Too large or too tangled for Gatehouse to check. */
  | 'unchecked'
  | 'owner_pattern'
  | 'named_secret'
  | 'unmasks_secret'
  | 'full_shell'
  /** The server may use the keys in the owner's SSH agent. */
  | 'forwarded_agent'
  | 'tunnel'
  | 'local_loss'
  | 'other_machine'
  /** It undoes a change of which nobody knows whether it is in effect. */
  | 'unknown_state'
  | 'unreviewed_recipe'
  /** A statement changes a large share of a table or an unknown one, has no WHERE, or drops or empties something. */
  | 'many_rows'
  /** It shows rows of a database that the owner has not opened to the assistant. */
  | 'closed_database'
  /** It is known to lose files or rows, and they cannot be kept for an undo. */
  | 'not_kept'
  /** It asks that later calls may run without a card. */
  | 'plan'
  /** An upload removes files that only the server has. They are kept for an undo. */
  | 'server_only'
  /** The same, and some look like uploads, settings or a database. */
  | 'server_data'
  /** It could lock the owner out, and has no guard. */
  | 'no_guard';

/**
 * The code and the subject, such as a path or a pattern, say which hazard it is. The warning is only its wording.
 * A card shows equal hazards once, and a yes to one covers the other, so the subject must tell different dangers apart.
 */
export interface Hazard {
  readonly code: HazardCode;
  readonly subject: string;
  readonly warning: string | undefined;
}

export const hazard = (code: HazardCode, subject: string, warning?: string): Hazard => ({
  code,
  subject,
  warning,
});

/** Whether the owner approves it at every level. */
export const alwaysAsks = ({ code }: Hazard) => code !== 'no_guard' && code !== 'server_only';

/** Whether only a look at the server shows it, so that a step of a sequence may come to have it late. */
export const isFoundOnServer = ({ code }: Hazard) => code === 'not_kept' || code === 'many_rows';

export const keyOfHazard = ({ code, subject }: Hazard) => `${code} ${subject}`;

export const distinctHazards = (hazards: readonly Hazard[]) => [
  ...new Map(hazards.map((one) => [keyOfHazard(one), one])).values(),
];

/** The same hazards, said of a part of the plan: "Step 2: …". */
export const hazardsIn = (part: string, hazards: readonly Hazard[]): Hazard[] =>
  hazards.map((one) => ({ ...one, warning: one.warning && `${part}: ${one.warning}` }));

export const warningsOf = (hazards: readonly Hazard[]) => [
  ...new Set(hazards.flatMap(({ warning }) => warning ?? [])),
];
