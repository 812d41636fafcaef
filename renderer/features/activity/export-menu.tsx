import { FileOutput } from 'lucide-react';
import type { CallSelection, ExportFormat } from '../../../main/contract/history.ts';
import { counted } from '../../../main/contract/words.ts';
import { ask } from '../../state/engine.ts';
import type { Action } from '../../state/use-action.ts';
import { MenuButton } from '../../ui/menu.tsx';

const formats: [ExportFormat, string][] = [
  ['markdown', 'Markdown, to read'],
  ['csv', 'CSV, for a spreadsheet'],
  ['jsonl', 'JSON Lines, for a program'],
];
const extensions: Record<ExportFormat, string> = { markdown: 'md', csv: 'csv', jsonl: 'jsonl' };

export const EVERYTHING: CallSelection = {
  serverId: null,
  task: null,
  query: '',
  status: null,
  changesOnly: false,
};

export function ExportMenu({ selection, action }: { selection: CallSelection; action: Action }) {
  async function write(format: ExportFormat) {
    const subject = selection.task === null ? 'activity' : `task-${selection.task}`;
    const file = await ask('pickPath', {
      kind: 'save',
      suggestedName: `gatehouse-${subject}.${extensions[format]}`,
    });
    if (file === null) return null;
    const written = await ask('exportHistory', { ...selection, format, file });
    return { ok: true, message: `Wrote ${counted(written.count, 'call')} to ${file}.` };
  }
  return (
    <MenuButton
      label="Export"
      icon={FileOutput}
      options={formats}
      isPending={action.pending}
      onPick={(format) => action.runAndReport(() => write(format))}
    />
  );
}
