import { ArrowDown, ArrowUp, Plus, Trash2 } from 'lucide-react';
import { useState } from 'react';
import { limits } from '../../../main/contract/limits.ts';
import { Button } from '../../ui/button.tsx';
import { Choice } from '../../ui/choice.tsx';
import { Field } from '../../ui/field.tsx';
import { takeLostFocus } from '../../ui/focus.ts';
import { Collapsible, PageSection } from '../../ui/layout.tsx';
import { Failure, Notice } from '../../ui/notice.tsx';
import { ChooseFolder } from './choose-folder.tsx';
import { newStep, textOf, type Errors, type StepDraft } from './draft.ts';
import { VariablesEditor } from './editor-lists.tsx';
import { fieldsOf, kindNames, labelOf, stepKind, type StepField } from './step-fields.ts';

interface StepProps {
  step: StepDraft;
  path: string;
  errors: Errors;
  onChange: (step: StepDraft) => void;
}

function StepFields({ step, path, errors, onChange }: StepProps) {
  const { kind, typed, ticked, original, variables } = step;
  const { main, more } = fieldsOf[kind];
  const type = (field: StepField, text: string) => onChange({ ...step, typed: { ...typed, [field]: text } });
  const input = (field: StepField) => (
    <Field
      key={field}
      {...labelOf(kind, field)}
      mono
      error={errors[`${path}.${field}`]}
      value={textOf(step, field)}
      onChange={(text) => type(field, text)}
    >
      {field === 'local_path' && <ChooseFolder onChosen={(folder) => type(field, folder)} />}
    </Field>
  );
  const tick = (field: 'sudo' | 'replace_all' | 'gitignore', label: string) => (
    <Choice
      kind="checkbox"
      label={label}
      checked={ticked[field] ?? original[field] ?? false}
      onChange={(on) => onChange({ ...step, ticked: { ...ticked, [field]: on } })}
    />
  );
  const inUse = more.filter((field) => textOf(step, field) !== '').map((field) => labelOf(kind, field).label);
  if (variables.length > 0) inUse.push('Variables');
  const refused = [...more, 'variables'].some((field) =>
    Object.keys(errors).some((at) => at.startsWith(`${path}.${field}`)),
  );
  return (
    <>
      {main.map(input)}
      {kind !== 'sql' && (
        <div className="row wrap">
          {tick('sudo', 'As root')}
          {kind === 'edit' && tick('replace_all', 'Replace every match')}
          {kind === 'upload' && tick('gitignore', 'Leave out what .gitignore names')}
          {kind === 'upload' && (
            <Choice
              kind="checkbox"
              label="Remove files that are only on the server"
              checked={(ticked.if_exists ?? original.if_exists) === 'replace'}
              onChange={(on) =>
                onChange({ ...step, ticked: { ...ticked, if_exists: on ? 'replace' : 'merge' } })
              }
            />
          )}
        </div>
      )}
      <Collapsible label="More options" about={inUse.join(', ')} mustOpen={refused}>
        {more.map(input)}
        {kind === 'command' && (
          <VariablesEditor
            items={variables}
            errors={errors}
            path={path}
            onChange={(next) => onChange({ ...step, variables: next })}
          />
        )}
      </Collapsible>
    </>
  );
}

const additions = {
  command: 'Add a command',
  upload: 'Add a folder to upload',
  save: 'Add a file to write',
  edit: 'Add a file to edit',
  sql: 'Add SQL',
};

interface Props {
  steps: StepDraft[];
  errors: Errors;
  onChange: (steps: StepDraft[]) => void;
}

export function StepsEditor({ steps, errors, onChange }: Props) {
  const [removed, setRemoved] = useState<{ step: StepDraft; index: number } | null>(null);
  return (
    <PageSection title="Steps" about="They run in order, and stop at the first that fails.">
      {steps.length > 0 && (
        <div className="box">
          {steps.map((step, index) => {
            const number = index + 1;
            const others = steps.toSpliced(index, 1);
            const move = (by: number) => ({
              isDisabled: steps[index + by] === undefined,
              onPress: () => onChange(others.toSpliced(index + by, 0, step)),
            });
            return (
              <div key={step.key} className="stack" role="group" aria-label={`Step ${number}`}>
                <div className="row">
                  <h3 className="row grow recipe-step-title">
                    <span className="recipe-step-number">{number}</span> {kindNames[step.kind]}
                  </h3>
                  <Button
                    variant="quiet"
                    icon={ArrowUp}
                    aria-label={`Move step ${number} up`}
                    {...move(-1)}
                  />
                  <Button
                    variant="quiet"
                    icon={ArrowDown}
                    aria-label={`Move step ${number} down`}
                    {...move(1)}
                  />
                  <Button
                    variant="quiet"
                    icon={Trash2}
                    aria-label={`Remove step ${number}`}
                    onPress={() => {
                      setRemoved({ step, index });
                      onChange(others);
                    }}
                  />
                </div>
                <StepFields
                  step={step}
                  path={`steps.${index}`}
                  errors={errors}
                  onChange={(next) => onChange(steps.with(index, next))}
                />
              </div>
            );
          })}
        </div>
      )}
      {removed && (
        <Notice
          key={removed.step.key}
          tone="info"
          action={
            <Button
              ref={takeLostFocus}
              onPress={() => {
                setRemoved(null);
                onChange(steps.toSpliced(removed.index, 0, removed.step));
              }}
            >
              Put it back
            </Button>
          }
        >
          Step {removed.index + 1} was removed.
        </Notice>
      )}
      {errors.steps && <Failure message={errors.steps} />}
      <div className="row wrap">
        {stepKind.options.map((kind) => (
          <Button
            key={kind}
            icon={Plus}
            isDisabled={steps.length >= limits.recipeSteps}
            onPress={() => onChange([...steps, newStep(kind)])}
          >
            {additions[kind]}
          </Button>
        ))}
      </div>
    </PageSection>
  );
}
