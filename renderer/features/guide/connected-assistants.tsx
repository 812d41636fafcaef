import type { ClientView } from '../../../main/contract/views.ts';
import { Badge, Dot } from '../../ui/layout.tsx';
import { SafeText } from '../../ui/safe-text.tsx';

export function ConnectedAssistants({ clients }: { clients: ClientView[] }) {
  return (
    <ul className="box-list" aria-label="Connected assistants">
      {clients.map(({ id, name, folder, confirms }) => (
        <li key={id}>
          <Dot tint="good" />
          <span className="two-lines">
            <strong>
              <SafeText text={name} />
            </strong>
            <small>
              Works in <SafeText text={folder} />
            </small>
          </span>
          {confirms && <Badge>Can ask you itself</Badge>}
        </li>
      ))}
    </ul>
  );
}
