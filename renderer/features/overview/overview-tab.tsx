import { Gauge, RefreshCw } from 'lucide-react';
import type { OverviewView } from '../../../main/contract/overview.ts';
import { spanInWords } from '../../../main/contract/words.ts';
import type { ServerProps } from '../../state/navigation.ts';
import { Button } from '../../ui/button.tsx';
import { formatMoment } from '../../ui/format.ts';
import { Empty, Loading } from '../../ui/layout.tsx';
import { Failure, Notice } from '../../ui/notice.tsx';
import { SafeText } from '../../ui/safe-text.tsx';
import { ServerNotes } from '../notes/server-notes.tsx';
import { WatchedSites } from '../sites/watched-sites.tsx';
import { Findings } from './findings.tsx';
import { Gauges } from './gauges.tsx';
import { Certificates, Containers, Ports, Services, Updates } from './lists.tsx';
import { useOverview } from './use-overview.ts';
import { OnlyFiles } from '../connection/sftp-only.tsx';

function Heading({ overview, readNow }: { overview: OverviewView; readNow: () => void }) {
  const { state, system, parts, isReading } = overview;
  const uptime = parts.figures?.data?.uptimeSeconds;
  if (state !== 'live') {
    return (
      <Notice
        tone="warning"
        action={state === 'needs_login' && <Button onPress={readNow}>Log in and look</Button>}
      >
        {state === 'connecting' ? 'Logging in. ' : ''}This is how the server was at{' '}
        {formatMoment(parts.figures?.at ?? NaN)}.
      </Notice>
    );
  }
  return (
    <div className="row">
      <p className="hint grow one-line">
        <SafeText text={system ?? ''} />
        {uptime !== undefined && ` · Running for ${spanInWords(uptime * 1000)}`}
      </p>
      <Button variant="quiet" icon={RefreshCw} isPending={isReading} onPress={readNow}>
        Check again
      </Button>
    </div>
  );
}

export function OverviewTab({ state, server }: ServerProps) {
  const { overview, error, readNow } = useOverview(server.id);
  const problem = error ?? overview?.problem ?? null;
  const isKnown = overview?.parts.figures !== undefined;
  const sites = server.watchedSites.map(({ url }) =>
    state.siteChecks[server.id]?.find((one) => one.url === url),
  );
  return (
    <div className="page">
      <div className="overview">
        {problem !== null && !server.sftpOnly && <Failure message={problem} onRetry={readNow} />}
        {server.sftpOnly ? (
          <OnlyFiles server={server}>
            So Gatehouse cannot see how the server is doing, or watch its sites.
          </OnlyFiles>
        ) : overview && isKnown ? (
          <>
            <Heading overview={overview} readNow={readNow} />
            <Findings overview={overview} sites={sites} />
            <Gauges overview={overview} />
          </>
        ) : overview?.state === 'needs_login' ? (
          <Empty
            icon={Gauge}
            title="See how this server is doing"
            action={
              <Button variant="primary" onPress={readNow}>
                Log in and look
              </Button>
            }
          >
            Gatehouse only reads, and installs nothing. This does not let the assistant in.
          </Empty>
        ) : (
          problem === null && <Loading>Reading the server…</Loading>
        )}
        <div className="tiles">
          {/* Showing a site checks it, which would log in. */}
          {!server.sftpOnly && (overview?.state === 'live' || server.watchedSites.length === 0) && (
            <div className="tile">
              <WatchedSites state={state} server={server} />
            </div>
          )}
          {overview && isKnown && (
            <>
              <Services parts={overview.parts} />
              <Containers parts={overview.parts} />
              <Ports serverId={server.id} part={overview.parts.ports} />
              <Certificates parts={overview.parts} />
              <Updates parts={overview.parts} />
            </>
          )}
          <div className="tile">
            <ServerNotes state={state} server={server} />
          </div>
        </div>
      </div>
    </div>
  );
}
