import { Eye, Layers, RefreshCw, SquareTerminal } from 'lucide-react';
import type { SessionWindow } from '../../../main/contract/terminals.ts';
import { change } from '../../state/engine.ts';
import { chooseTerminal, type ServerProps } from '../../state/navigation.ts';
import { useRequest } from '../../state/queries.ts';
import { useAction } from '../../state/use-action.ts';
import { Button } from '../../ui/button.tsx';
import { Badge, Empty, Loading, Page, PageSection } from '../../ui/layout.tsx';
import { Failure, ReportNotice } from '../../ui/notice.tsx';
import { SafeText } from '../../ui/safe-text.tsx';
import { whyCannotShare } from './terminal-status.ts';

type Props = ServerProps & { onOpen: (target: string) => void };

function SessionRow({ state, server, onOpen, found }: Props & { found: SessionWindow }) {
  const { program, target, session, title, attached } = found;
  const action = useAction();
  const serverId = server.id;
  const name = `${session}:${found.window}`;
  const shared = state.terminals.find(
    (each) => each.serverId === serverId && each.kind === 'session' && each.target === target && !each.ended,
  );

  async function share(): Promise<void> {
    const { terminalId } = await change('shareSession', { serverId, target, sharing: 'watch' });
    chooseTerminal(serverId, terminalId);
  }

  return (
    <li>
      <span className="two-lines">
        <strong>
          <SafeText text={`${name} ${title}`} />
        </strong>
        <small>
          {program} · {attached ? 'someone has it open' : 'in the background'}
        </small>
      </span>
      {shared && <Badge tint="good">Shared</Badge>}
      <Button icon={SquareTerminal} aria-label={`Open ${name}`} onPress={() => onOpen(target)}>
        Open
      </Button>
      {!shared && (
        <Button
          icon={Eye}
          aria-label={`Share ${name}`}
          isDisabled={!server.letIn}
          isPending={action.pending}
          onPress={() => action.run(share)}
        >
          Share
        </Button>
      )}
      <ReportNotice report={action.report} />
    </li>
  );
}

/** The tmux and screen windows of the account that Gatehouse logs in with. */
export function Sessions(props: Props) {
  const { server } = props;
  const { data: windows, error, isFetching, refetch } = useRequest('listSessions', { serverId: server.id });
  return (
    <Page>
      <PageSection
        title={`tmux and screen sessions of ${server.user}`}
        about={`Open shows a window here, to you alone. Share lets the assistant read it, with its scrollback, without disturbing it. ${whyCannotShare('watch', server) ?? ''}`}
      >
        {error !== null && <Failure message={error} />}
        {isFetching && !windows && <Loading>Looking for sessions…</Loading>}
        {windows?.length === 0 && (
          <Empty icon={Layers} title="No session is running">
            Start one in a terminal with <code>tmux</code> or <code>screen</code>. It goes on after you
            disconnect.
          </Empty>
        )}
        {windows && windows.length > 0 && (
          <ul className="box-list sessions" aria-label="Sessions">
            {windows.map((found) => (
              <SessionRow key={found.target} {...props} found={found} />
            ))}
          </ul>
        )}
        <Button icon={RefreshCw} isPending={isFetching} onPress={() => void refetch()}>
          Refresh
        </Button>
      </PageSection>
    </Page>
  );
}
