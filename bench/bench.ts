import type { Lifetime } from './lifetime.ts';
import type { Report } from './report.ts';
import type { Site } from './site.ts';

/** What a row is measured with. */
export interface Bench {
  site: Site;
  /** Ends with the row. */
  lifetime: Lifetime;
  report: Report;
  /** The folder of the peers' packages, which are installed at the first call. */
  peerModules: () => Promise<string>;
}
