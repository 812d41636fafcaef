/** What a card says of the lock-out guard, or of its absence. */
export function guardWords(
  mayLockOut: boolean,
  seconds: number | undefined,
): { effects: string[]; warnings: string[] } {
  if (seconds !== undefined) {
    return {
      effects: [
        `is reversed by the server after ${seconds} s unless Gatehouse can log in afresh`,
        ...(mayLockOut ? ['reloads the SSH service for that test, if its settings have changed'] : []),
      ],
      warnings: [],
    };
  }
  const warning =
    'This touches logins, the firewall or the network and has no guard. A mistake could lock you out.';
  return { effects: [], warnings: mayLockOut ? [warning] : [] };
}
