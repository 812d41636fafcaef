import type { RecipeContent, RecipeParameter, RecipeStep } from '../../../main/contract/recipes.ts';
import { Badge, Facts, PageSection } from '../../ui/layout.tsx';
import { LongText } from '../../ui/long-text.tsx';
import { asCode, SafeText } from '../../ui/safe-text.tsx';
import { fieldsOf, kindNames, kindOf, labelOf, valueOf } from './step-fields.ts';

export function Prose({ text }: { text: string }) {
  return (
    <p className="prose">
      <SafeText text={text} />
    </p>
  );
}

function Step({ step, number }: { step: RecipeStep; number: number }) {
  const kind = kindOf(step);
  const { main, more } = fieldsOf[kind];
  const fields = [...main, ...more].flatMap((field) => {
    const value = valueOf(step, field);
    return value === undefined ? [] : { ...labelOf(kind, field), text: String(value) };
  });
  const short = fields.filter(({ rows }) => !rows);
  const variables = Object.entries(step.env ?? {}).map(([name, value]) => `${name}=${value}`);
  return (
    <li className="stack">
      <h3 className="row recipe-step-title">
        <span className="recipe-step-number">{number}</span> {kindNames[kind]}
        {step.sudo && <Badge tint="warning">As root</Badge>}
        {step.replace_all && <Badge>Every match</Badge>}
        {step.gitignore && <Badge>Follows .gitignore</Badge>}
        {step.if_exists === 'replace' && (
          <Badge tint="warning">Removes files that are only on the server</Badge>
        )}
      </h3>
      {short.length > 0 && (
        <Facts facts={Object.fromEntries(short.map(({ label, text }) => [label, asCode(text)]))} />
      )}
      {fields.map(
        ({ label, rows, text }) =>
          rows && (
            <LongText key={label} label={text ? label : `${label} (empty)`} kind="command" text={text} />
          ),
      )}
      {variables.length > 0 && <LongText label="Variables" kind="command" text={variables.join('\n')} />}
    </li>
  );
}

function Parameter({ parameter: { name, description, default: usual } }: { parameter: RecipeParameter }) {
  return (
    <li>
      <strong>{asCode(name)}</strong>
      <span className="hint grow">
        <SafeText text={description ?? ''} />
      </span>
      <span className="hint">
        {usual === undefined ? 'Must be given' : <>Default: {usual === '' ? 'empty' : asCode(usual)}</>}
      </span>
    </li>
  );
}

export function RecipeContents({ content }: { content: RecipeContent }) {
  const { prerequisites, success_criteria, parameters, steps } = content;
  return (
    <>
      {prerequisites && (
        <PageSection title="Needs beforehand">
          <Prose text={prerequisites} />
        </PageSection>
      )}
      {parameters.length > 0 && (
        <PageSection title="Parameters">
          <ul className="box-list">
            {parameters.map((parameter) => (
              <Parameter key={parameter.name} parameter={parameter} />
            ))}
          </ul>
        </PageSection>
      )}
      <PageSection
        title="Steps"
        about={content.one_at_a_time ? 'On several servers, it goes one server at a time.' : undefined}
      >
        <ol className="box" aria-label="Steps">
          {steps.map((step, index) => (
            <Step key={index} step={step} number={index + 1} />
          ))}
        </ol>
      </PageSection>
      {success_criteria && (
        <PageSection title="How to tell that it worked">
          <Prose text={success_criteria} />
        </PageSection>
      )}
    </>
  );
}
