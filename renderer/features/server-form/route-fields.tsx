import { isThisComputer } from '../../../main/contract/settings.ts';
import type { ServerView } from '../../../main/contract/views.ts';
import { jumpHostsOf } from '../../state/jump-hosts.ts';
import { Choice } from '../../ui/choice.tsx';
import { Field } from '../../ui/field.tsx';
import { formatLogin } from '../../ui/format.ts';
import { Collapsible } from '../../ui/layout.tsx';
import { Notice } from '../../ui/notice.tsx';
import { Select } from '../../ui/select.tsx';
import type { Draft, Fields } from './draft.ts';

const routes: [Draft['route'], string][] = [
  ['direct', 'Directly'],
  ['jump', 'Through another server'],
  ['proxy', 'Through a proxy command'],
];

const clients: [Draft['sshClient'], string][] = [
  ['automatic', 'Choose automatically'],
  ['system', "Always this computer's own ssh"],
];

interface Props extends Fields {
  servers: ServerView[];
  serverId: string | undefined;
}

function JumpHost({ bind, servers, serverId }: Props) {
  const makesCircle = (other: ServerView) =>
    [other, ...jumpHostsOf(other, servers)].some(({ id }) => id === serverId);
  const others = servers
    .filter((other) => !isThisComputer(other) && !makesCircle(other))
    .map((other): [string, string] => [other.id, `${other.name} (${formatLogin(other)})`]);
  return (
    <Select<string | null>
      label="Jump host"
      hint="A server in your list, with its own login. The assistant need not be let in there."
      options={[[null, others.length > 0 ? 'Choose a server' : 'Add the jump host first'], ...others]}
      {...bind('jump')}
    />
  );
}

export function RouteFields(props: Props) {
  const { draft, bind } = props;
  const lacksJump = draft.route === 'jump' && draft.jump === null;
  const isIncomplete = lacksJump || (draft.route === 'proxy' && draft.proxyCommand === '');
  return (
    <Collapsible
      label="Route and algorithms"
      open={draft.route !== 'direct' || draft.oldAlgorithms || draft.sshClient === 'system'}
      key={draft.jumpHost}
      mustOpen={isIncomplete}
    >
      <Select label="Connect" options={routes} {...bind('route')} />
      {draft.route === 'jump' && <JumpHost {...props} />}
      {lacksJump && draft.jumpHost !== undefined && (
        <Notice tone="warning">
          The line goes through <code>{draft.jumpHost}</code>. Choose it here. If it is not in your list,
          cancel, add it as a server of its own, and then paste the line again.
        </Notice>
      )}
      {draft.route === 'proxy' && (
        <>
          <Field
            label="Proxy command"
            placeholder="cloudflared access ssh --hostname %h"
            hint="%h, %p, %r and %n stand for the address, port, user and name."
            mono
            rows={1}
            {...bind('proxyCommand')}
          />
          <Notice tone="warning">This command runs on this computer, as you, at each connection.</Notice>
        </>
      )}
      <Select
        label="SSH client"
        hint="Gatehouse has its own, and takes this computer's for certificates, security keys and the newest encryption."
        options={clients}
        {...bind('sshClient')}
      />
      <Choice
        kind="checkbox"
        label="Allow old algorithms"
        checked={draft.oldAlgorithms}
        onChange={bind('oldAlgorithms').onChange}
      >
        For an old server or router that knows no others. They protect the connection less well.
      </Choice>
    </Collapsible>
  );
}
