/** What a change as root does to the system: `/etc`, the crontabs, the packages and the running services. */
export { simulatePackages } from './preview.ts';
export { planSystemUndo, type SystemUndo } from './undo.ts';
export {
  compareSystem,
  emptyMirror,
  endWatch,
  mirrorUsage,
  systemChange,
  watchSystem,
  type SystemDifference,
} from './watch.ts';
