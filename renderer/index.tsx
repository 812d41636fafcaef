import './state/no-eval.ts';
import { QueryClientProvider } from '@tanstack/react-query';
import { createRoot } from 'react-dom/client';
import { reportUnsavedDrafts } from './features/recipes/drafts.ts';
import { App } from './features/shell/app.tsx';
import { installRegionKey } from './features/shell/region-key.ts';
import { loadAppearance } from './features/terminal/appearance.ts';
import { watchEngine } from './state/engine.ts';
import { watchMenu } from './state/navigation.ts';
import { queryClient } from './state/queries.ts';

watchEngine();
watchMenu();
installRegionKey();
reportUnsavedDrafts();
void loadAppearance();

const root = document.getElementById('root');
if (root) {
  createRoot(root).render(
    <QueryClientProvider client={queryClient}>
      <App />
    </QueryClientProvider>,
  );
}
