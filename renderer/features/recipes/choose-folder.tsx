import { ask } from '../../state/engine.ts';
import { Button } from '../../ui/button.tsx';

export function ChooseFolder({ onChosen }: { onChosen: (folder: string) => void }) {
  async function choose(): Promise<void> {
    const folder = await ask('pickPath', { kind: 'folder' });
    if (folder !== null) onChosen(folder);
  }
  return <Button onPress={() => void choose()}>Choose…</Button>;
}
