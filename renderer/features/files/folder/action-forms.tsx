import { useState, type ReactNode } from 'react';
import { z } from 'zod';
import { entryName, ownerName, type FileAction } from '../../../../main/contract/file-manager.ts';
import type { FileEntry } from '../../../../main/contract/views.ts';
import { Button } from '../../../ui/button.tsx';
import { Choice } from '../../../ui/choice.tsx';
import { Field } from '../../../ui/field.tsx';
import { Panel } from '../panel.tsx';
import { childOf } from '../remote-path.ts';
import { subjectOf } from '../start-transfers.tsx';

export interface FormProps {
  folder: string;
  /** Those that were selected when the form was opened. */
  entries: FileEntry[];
  /** Null cancels. */
  onDone: (action: FileAction | null) => void;
}

interface TextFormProps extends Pick<FormProps, 'onDone'> {
  title: string;
  label: string;
  verb: string;
  hint?: string;
  initial: string;
  schema: z.ZodType<string>;
  /** Null if there is nothing to do. */
  actionOf: (text: string) => FileAction | null;
  children?: ReactNode;
}

function TextForm({ title, label, verb, hint, initial, schema, actionOf, onDone, children }: TextFormProps) {
  const [text, setText] = useState(initial);
  const [error, setError] = useState<string>();
  function submit() {
    const fault = schema.safeParse(text).error?.issues[0]?.message;
    if (fault) setError(fault);
    else onDone(actionOf(text));
  }
  return (
    <Panel
      title={title}
      onSubmit={submit}
      onCancel={() => onDone(null)}
      buttons={
        <Button type="submit" variant="primary">
          {verb}
        </Button>
      }
    >
      <Field
        {...{ label, hint, error }}
        autoFocus
        mono
        value={text}
        onChange={(next) => {
          setText(next);
          setError(undefined);
        }}
      />
      {children}
    </Panel>
  );
}

export function InsideChoice(props: {
  checked: boolean;
  onChange: (on: boolean) => void;
  children?: ReactNode;
}) {
  return <Choice kind="checkbox" label="Also everything inside" {...props} />;
}

export function FolderForm({ onDone }: FormProps) {
  return (
    <TextForm
      title="New folder"
      label="Folder name"
      verb="Create"
      initial=""
      schema={entryName}
      actionOf={(name) => ({ kind: 'folder', name })}
      onDone={onDone}
    />
  );
}

export function RenameForm({ entries, onDone }: FormProps) {
  const name = entries[0]?.name ?? '';
  return (
    <TextForm
      title={`Rename ${name}`}
      label="New name"
      verb="Rename"
      initial={name}
      schema={entryName}
      actionOf={(to) => (to === name ? null : { kind: 'rename', name, to })}
      onDone={onDone}
    />
  );
}

const destination = z.string().min(1, 'Type the path of a folder.');

export function MoveForm({ folder, entries, onDone }: FormProps) {
  const names = entries.map(({ name }) => name);
  return (
    <TextForm
      title={`Move ${subjectOf(names)}`}
      label="To the folder"
      verb="Move"
      hint="It must exist. Two dots (..) stand for the folder above."
      initial={childOf(folder, '')}
      schema={destination}
      actionOf={(to) => ({ kind: 'move', names, to })}
      onDone={onDone}
    />
  );
}

export function OwnerForm({ entries, onDone }: FormProps) {
  const [inside, setInside] = useState(false);
  const names = entries.map(({ name }) => name);
  const owners = new Set(entries.map(({ owner }) => owner));
  return (
    <TextForm
      title={`Owner of ${subjectOf(names)}`}
      label="Belongs to"
      verb="Apply"
      hint="An account on the server, such as www-data. To set the group too, type account:group."
      initial={owners.size === 1 ? [...owners].join() : ''}
      schema={ownerName}
      actionOf={(owner) => ({ kind: 'owner', names, owner, inside })}
      onDone={onDone}
    >
      {entries.some(({ kind }) => kind === 'folder') && (
        <InsideChoice checked={inside} onChange={setInside} />
      )}
    </TextForm>
  );
}
