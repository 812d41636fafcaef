import type { Masker } from '../../core/jobs/masker.ts';
import type { JobContext, PlanContext } from '../../core/pipeline/tool.ts';
import type { Loads } from '../../platform/store/loads.ts';
import type { OldVersions } from '../../platform/store/old-versions.ts';
import type { Servers } from '../../platform/store/servers.ts';

export interface FileDeps {
  servers: Servers;
  masker: Masker;
  loads: Loads;
  oldVersions: OldVersions;
}

export type FileContext = JobContext & FileDeps & Pick<PlanContext, 'hasAllowances'>;
