import type { ProposalView } from '../../../main/contract/servers.ts';
import { Field } from '../../ui/field.tsx';
import { SafeText } from '../../ui/safe-text.tsx';
import { TimeLeft } from '../../ui/time.tsx';

interface NoteProps {
  verb: 'deny' | 'decline';
  value: string;
  onChange: (note: string) => void;
}

export function NoteField({ verb, ...props }: NoteProps) {
  return (
    <Field
      label={`Note for the assistant, if you ${verb}`}
      placeholder={`Optional: why you ${verb} it`}
      maxLength={2000}
      {...props}
    />
  );
}

const titles: Record<ProposalView['action'], (name: string) => string> = {
  add: (name) => `Add ${name} to your servers?`,
  update: (name) => `Change ${name}?`,
  remove: (name) => `Remove ${name} from Gatehouse?`,
  make_default: (name) => `Make ${name} the default?`,
  delete_recipe: (name) => `Delete the recipe “${name}”?`,
};

export function ProposalHeading({ proposal }: { proposal: ProposalView }) {
  return (
    <header>
      <h3>
        <SafeText text={titles[proposal.action](proposal.name)} />
      </h3>
      <p className="hint">
        Suggested by <SafeText text={proposal.client} />. Expires in <TimeLeft until={proposal.expiresAt} />.
      </p>
    </header>
  );
}
