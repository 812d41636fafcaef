import type { RecipeContent, RecipeParameter, RecipeStep } from '../../../main/contract/recipes.ts';
import { Badge, Facts, Part } from '../../ui/layout.tsx';
import { LongText } from '../../ui/long-text.tsx';
import { asCode, Revealed } from '../../ui/revealed.tsx';
import { fieldsOf, fieldWords, kindNames, kindOf, valueOf } from './step-fields.ts';

export function Prose({ text }: { text: string }) {
  return (
    <p className="prose">
      <Revealed text={text} />
    </p>
  );
}

function Step({ step, number }: { step: RecipeStep; number: number }) {
  const kind = kindOf(step);
  const { main, more } = fieldsOf[kind];
  const fields = [...main, ...more].flatMap((field) => {
    const value = valueOf(step, field);
    return value === undefined ? [] : { ...fieldWords[field], text: String(value) };
  });
  const short = fields.filter(({ rows }) => !rows);
  const variables = Object.entries(step.env ?? {}).map(([name, value]) => `${name}=${value}`);
  return (
    <li className="stack">
      <h3 className="row recipe-step-title">
        <span className="recipe-step-number">{number}</span> {kindNames[kind]}
        {step.sudo && <Badge tint="warning">As root</Badge>}
        {step.replace_all && <Badge>Every match</Badge>}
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
        <Revealed text={description ?? ''} />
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
        <Part title="Needs beforehand">
          <Prose text={prerequisites} />
        </Part>
      )}
      {parameters.length > 0 && (
        <Part title="Parameters">
          <ul className="box-list">
            {parameters.map((parameter) => (
              <Parameter key={parameter.name} parameter={parameter} />
            ))}
          </ul>
        </Part>
      )}
      <Part title="Steps">
        <ol className="box" aria-label="Steps">
          {steps.map((step, index) => (
            <Step key={index} step={step} number={index + 1} />
          ))}
        </ol>
      </Part>
      {success_criteria && (
        <Part title="How to tell that it worked">
          <Prose text={success_criteria} />
        </Part>
      )}
    </>
  );
}
