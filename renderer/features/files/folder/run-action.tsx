/** Previews a change, asks where the owner has something to lose, and carries it out. */
import type { FileAction, FileActionPreview, Place } from '../../../../main/contract/file-manager.ts';
import { sizeInWords } from '../../../../main/contract/words.ts';
import { ask } from '../../../state/engine.ts';
import { Button } from '../../../ui/button.tsx';
import { ClickGuardButton } from '../../../ui/click-guard-button.tsx';
import { Sections } from '../../../ui/long-text.tsx';
import { Notice } from '../../../ui/notice.tsx';
import { SafeText } from '../../../ui/safe-text.tsx';
import { PlanSummary } from '../../waiting/plan-summary.tsx';
import { Panel } from '../panel.tsx';
import { nameOf } from '../remote-path.ts';
import { subjectOf } from '../start-transfers.tsx';
import { perform, type Doing } from '../work.ts';

const VERBS: Record<FileAction['kind'], string> = {
  folder: 'Make the folder',
  rename: 'Rename',
  move: 'Move',
  delete: 'Delete',
  mode: 'Change the permissions of',
  owner: 'Change the owner of',
};

type Answer = 'yes' | 'no' | 'free space';

interface Props extends FileActionPreview {
  action: FileAction;
  label: string;
  answer: (given: Answer) => void;
}

function Question({ action, label, card, replaces, answer }: Props) {
  const deletes = action.kind === 'delete';
  const held = deletes && card.space?.freeNow === false ? card.space.bytes : null;
  const warnings = [
    ...(replaces.length > 0 ? [`This replaces what is there now: ${replaces.map(nameOf).join(', ')}.`] : []),
    ...card.warnings,
  ];
  const verb = deletes
    ? card.undo?.possible
      ? 'Delete'
      : 'Delete for good'
    : replaces.length > 0
      ? 'Replace'
      : 'Go ahead';
  return (
    <Panel
      title={`${label}${card.sudo ? ', as root' : ''}?`}
      onCancel={() => answer('no')}
      buttons={
        <>
          {held !== null && <Button onPress={() => answer('free space')}>Free the space now</Button>}
          <ClickGuardButton variant="danger" onPress={() => answer('yes')}>
            {verb}
          </ClickGuardButton>
        </>
      }
    >
      {warnings.map((warning) => (
        <Notice key={warning} tone="warning">
          <SafeText text={warning} />
        </Notice>
      ))}
      <PlanSummary card={card} />
      {held !== null && <p className="hint">The kept copy goes on taking {sizeInWords(held)} of the disk.</p>}
      <Sections sections={card.sections.filter(({ kind }) => kind === 'list')} />
    </Panel>
  );
}

async function carryOut(doing: Doing, label: string, action: FileAction) {
  const { place, askOwner } = doing;
  const preview = await ask('previewFileAction', { ...place, action });
  if ('ok' in preview) return preview;
  const { cautions, replaces } = preview;
  if (action.kind === 'delete' || cautions.length + replaces.length > 0) {
    const given = await askOwner<Answer>((answer) => <Question {...{ ...preview, action, label, answer }} />);
    if (given === 'no') return null;
    if (given === 'free space' && action.kind === 'delete')
      return carryOut(doing, label, { ...action, freeSpace: true });
  }
  return ask('runFileAction', { ...place, action, cautions, replaces });
}

export function runAction(folder: Place, action: FileAction): void {
  const subject = subjectOf('names' in action ? action.names : [action.name]);
  const label = `${VERBS[action.kind]} ${subject}${'to' in action ? ` to ${action.to}` : ''}`;
  void perform(folder, label, (doing) => carryOut(doing, label, action));
}
