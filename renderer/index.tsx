import './state/no-eval.ts';
import { createRoot } from 'react-dom/client';
import { guardDrafts } from './features/recipes/drafts.ts';
import { App } from './features/shell/app.tsx';
import { loadLook } from './features/terminal/look.ts';
import { followEngine } from './state/engine.ts';
import { followMenu } from './state/place.ts';

followEngine();
followMenu();
guardDrafts();
void loadLook();

const root = document.getElementById('root');
if (root) createRoot(root).render(<App />);
