/** For tests that mostly wait. Vitest's global `onTestFinished` and `expect.poll` cannot tell them apart. */
import { test } from 'vitest';

export type During = <Thing extends { stop(): Promise<void> }>(starting: Promise<Thing>) => Promise<Thing>;

/** Its tests run beside their neighbours, and take `during` and `expect` from their context. */
export const sideBySide = test.extend<{ during: During }>({
  during: ({ onTestFinished }, use) =>
    use(async (starting) => {
      const thing = await starting;
      onTestFinished(() => thing.stop());
      return thing;
    }),
}).concurrent;
