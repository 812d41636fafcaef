import { useId, useState } from 'react';
import type { StandingAllowance } from '../../../main/contract/settings.ts';
import type { ServerView } from '../../../main/contract/views.ts';
import { change, useEngine } from '../../state/engine.ts';
import { useAction } from '../../state/use-action.ts';
import { Button } from '../../ui/button.tsx';
import { Choice } from '../../ui/choice.tsx';
import { Field } from '../../ui/field.tsx';
import { Form } from '../../ui/form.tsx';
import { Badge, PageSection } from '../../ui/layout.tsx';
import { ReportNotice } from '../../ui/notice.tsx';
import { SafeText } from '../../ui/safe-text.tsx';
import { Select } from '../../ui/select.tsx';

type Kind = StandingAllowance['kind'];

const KINDS: [Kind, string][] = [
  ['folder', 'Undoable changes in a folder'],
  ['service', 'Restarts of a service'],
  ['command', 'One exact command'],
];

const FIELDS: Record<Kind, { label: string; placeholder: string; hint: string }> = {
  folder: {
    label: 'Folder',
    placeholder: '/var/www/shop/themes',
    hint: 'Its real path: a link to it covers nothing.',
  },
  service: { label: 'Service', placeholder: 'nginx', hint: 'It may be started, reloaded and restarted.' },
  command: {
    label: 'Exact text',
    placeholder: 'php /srv/shop/artisan cache:clear',
    hint: 'It runs even if it cannot be undone. A script does whatever it says by then.',
  },
};

export function Allowances({ server: { id: serverId } }: { server: ServerView }) {
  const all = useEngine(({ state }) => state?.allowances) ?? [];
  const allowances = all.filter((one) => one.serverId === serverId);
  const [kind, setKind] = useState<Kind>('folder');
  const [subject, setSubject] = useState('');
  const [sudo, setSudo] = useState(false);
  const listId = useId();
  const action = useAction();

  async function add(): Promise<void> {
    await change('allowAlways', { serverId, kind, subject, sudo });
    setSubject('');
  }

  return (
    <PageSection
      title="Always allow"
      about="What runs on this server without asking you. Warnings, secrets, logins, the firewall and scheduled jobs still ask. A change here applies at once."
    >
      {allowances.length > 0 && (
        <ul className="box-list" aria-label="Allowances">
          {allowances.map(({ id, words, task }) => (
            <li key={id}>
              <span id={`${listId}-${id}`} className="grow">
                <SafeText text={words} />
              </span>
              <Badge tint={task ? 'neutral' : 'warning'}>{task ? 'Until its task ends' : 'Always'}</Badge>
              <Button
                variant="quiet"
                aria-describedby={`${listId}-${id}`}
                onPress={() => action.run(() => change('revokeAllowance', { serverId, id }))}
              >
                Revoke
              </Button>
            </li>
          ))}
        </ul>
      )}
      <Form className="new-secret" onSubmit={() => action.run(add)}>
        <Select label="What" options={KINDS} value={kind} onChange={setKind} />
        <Field {...FIELDS[kind]} mono value={subject} onChange={setSubject}>
          <Button type="submit" isDisabled={!subject.trim()}>
            Always allow
          </Button>
        </Field>
      </Form>
      {kind === 'command' && (
        <Choice kind="checkbox" label="It is sent to run as root" checked={sudo} onChange={setSudo} />
      )}
      <ReportNotice report={action.report} />
    </PageSection>
  );
}
