import './state/no-eval.ts';
import { createRoot } from 'react-dom/client';
import { App } from './features/shell/app.tsx';
import { followEngine } from './state/engine.ts';

followEngine();

const root = document.getElementById('root');
if (root) createRoot(root).render(<App />);
