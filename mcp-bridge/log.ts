/** Arguments, results and the environment may hold secrets: pass none of them. */
export function log(message: string): void {
  if (process.env.GATEHOUSE_LOG === '1') process.stderr.write(`gatehouse-mcp: ${message}\n`);
}
