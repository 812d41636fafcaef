import './state/no-eval.ts';
import { QueryClientProvider } from '@tanstack/react-query';
import { createRoot } from 'react-dom/client';
import { guardDrafts } from './features/recipes/drafts.ts';
import { App } from './features/shell/app.tsx';
import { followAreaKey } from './features/shell/areas.ts';
import { loadLook } from './features/terminal/look.ts';
import { followEngine } from './state/engine.ts';
import { followMenu } from './state/navigation.ts';
import { queryClient } from './state/queries.ts';

followEngine();
followMenu();
followAreaKey();
guardDrafts();
void loadLook();

const root = document.getElementById('root');
if (root) {
  createRoot(root).render(
    <QueryClientProvider client={queryClient}>
      <App />
    </QueryClientProvider>,
  );
}
