const MiB = 1024 * 1024;

/** Every limit that a call can run into. docs/limits.md lists them, and a test keeps it true. */
export const limits = {
  callsPerMinute: 600,
  runningJobs: 64,
  serversInCall: 500,
  serversAtOnce: 100,
  waitingApprovals: 32,
  scriptBytes: MiB,
  stdinBytes: 4 * MiB,
  contentBytes: 4 * MiB,
  envBytes: 64 * 1024,
  patternCharacters: 1000,
  retryAttempts: 10,
  waitSeconds: 600,
  /** Most MCP clients give up on a call after 60 s. */
  answerSeconds: 50,
  inspectionSeconds: 300,
  approvalSeconds: 600,
  editBytes: 4 * MiB,
  checkSeconds: 300,
  folderEntries: 100_000,
  detachedOutputBytes: 64 * MiB,
  terminals: 50,
  terminalInputBytes: MiB,
  terminalScrollback: 5000,
  terminalIdleMinutes: 60,
  recipes: 1000,
  recipeSteps: 100,
  recipeBytes: MiB,
  recipeFileBytes: 16 * MiB,
  backupDays: 30,
} as const;
