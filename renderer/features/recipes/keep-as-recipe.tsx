import { BookmarkPlus } from 'lucide-react';
import { useState } from 'react';
import type { RecipeSaved } from '../../../main/contract/recipes.ts';
import type { OwnerParams } from '../../../main/contract/window.ts';
import { ask } from '../../state/engine.ts';
import { useAction } from '../../state/use-action.ts';
import { Button } from '../../ui/button.tsx';
import { Link } from '../../ui/link.tsx';
import { Notice, ReportNotice } from '../../ui/notice.tsx';
import { SafeText } from '../../ui/safe-text.tsx';

/** Keep as recipe: the button, and what came of it. A second press would only make a duplicate. */
export function useKeepAsRecipe(source: OwnerParams<'keepAsRecipe'>) {
  const action = useAction();
  const [kept, setKept] = useState<RecipeSaved | null>(null);
  const keep = () => action.run(async () => setKept(await ask('keepAsRecipe', source)));
  return {
    button: (
      <Button icon={BookmarkPlus} isDisabled={kept !== null} isPending={action.pending} onPress={keep}>
        Keep as recipe
      </Button>
    ),
    outcome: kept ? (
      <Notice tone={kept.notes.length > 0 ? 'warning' : 'good'}>
        Kept as the recipe{' '}
        <Link to={{ page: 'recipes', name: kept.name }}>
          <SafeText text={kept.name} />
        </Link>
        .<SafeText text={['', ...kept.notes].join('\n')} />
      </Notice>
    ) : (
      <ReportNotice report={action.report} onDismiss={action.dismiss} />
    ),
  };
}
