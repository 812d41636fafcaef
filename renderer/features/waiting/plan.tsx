import { useMemo, type ReactNode } from 'react';
import type { Card, Section } from '../../../main/contract/views.ts';
import { useRequest } from '../../state/queries.ts';
import { hasInvisible } from '../../ui/invisible.ts';
import { Badge, Facts, Loading } from '../../ui/layout.tsx';
import { Sections, SectionText } from '../../ui/long-text.tsx';
import { Failure, Notice } from '../../ui/notice.tsx';
import { SafeText } from '../../ui/safe-text.tsx';
import { PlanSummary } from './plan-summary.tsx';

const INVISIBLE =
  'This holds invisible characters, shown here by their codes. They can disguise what it does.';

function warningsOf({ title, sections, warnings }: Card): string[] {
  // Windows line ends are ordinary in a file, and anything is in a table's rows. They are marked, but raise no alarm.
  const texts = sections
    .filter(({ kind }) => kind !== 'table')
    .map(({ kind, text }) => (kind === 'diff' ? text.replaceAll('\r\n', '\n') : text));
  return [title, ...texts].some(hasInvisible) ? [...warnings, INVISIBLE] : warnings;
}

/** The accounts that a plan switches to, or null if it stays with the one that logs in. */
export function switchedAccounts({ sudo, otherUsers = [] }: Card): ReactNode {
  const accounts = [...(sudo ? ['root'] : []), ...otherUsers];
  if (accounts.length === 0) return null;
  return (
    <span className="row wrap">
      {accounts.map((account) => (
        <Badge key={account} tint="warning">
          <SafeText text={account} />
        </Badge>
      ))}
    </span>
  );
}

export function Effects({ effects }: { effects: string[] }) {
  return (
    <ul className="effects">
      {effects.map((effect, index) => (
        <li key={index}>
          <SafeText text={effect} />
        </li>
      ))}
    </ul>
  );
}

function FetchedText({ section }: { section: Section }) {
  const { data, error } = useRequest('readApprovalSection', section.fetch ?? null);
  if (error !== null) return <Failure message={error} />;
  return data ? <SectionText {...section} text={data.text} /> : <Loading>Reading the list…</Loading>;
}

const textOf = (section: Section) =>
  section.fetch ? <FetchedText section={section} /> : <SectionText {...section} />;

/** The sections of one step of a recipe stand together under its number. */
function StepSections({ sections }: { sections: Section[] }) {
  const runs: { step: string | undefined; sections: Section[] }[] = [];
  for (const section of sections) {
    const { step, label } = section;
    if (runs.length === 0 || runs.at(-1)?.step !== step) runs.push({ step, sections: [] });
    runs.at(-1)?.sections.push({ ...section, label: step ? label.slice(`${step}: `.length) : label });
  }
  return runs.map(({ step, sections: own }, index) =>
    step === undefined ? (
      <Sections key={index} sections={own} foldedText={textOf} />
    ) : (
      <div key={index} className="stack plan-step" role="group" aria-label={step}>
        <strong>{step}</strong>
        <Sections sections={own} foldedText={textOf} />
      </div>
    ),
  );
}

interface Props {
  card: Card;
  facts: Record<string, ReactNode>;
  /** What the owner can choose. It follows the command. */
  choices?: ReactNode;
  /** Follows the commands and diffs. */
  children?: ReactNode;
}

/** All that a yes would start, whether an assistant asks for it or the owner does. */
export function Plan({ card, facts, choices, children }: Props) {
  const warnings = useMemo(() => warningsOf(card), [card]);
  const [first] = card.sections;
  const command = first?.kind === 'command' && first.step === undefined ? [first] : [];
  return (
    <div className="stack">
      {warnings.map((warning, index) => (
        <Notice key={index} tone="warning">
          <SafeText text={warning} />
        </Notice>
      ))}
      <PlanSummary card={card} />
      <Sections sections={command} />
      {choices}
      <Facts facts={facts} />
      <StepSections sections={card.sections.slice(command.length)} />
      {children}
    </div>
  );
}
