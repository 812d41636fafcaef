#!/usr/bin/env node
// The `gatehouse` command of an installation by npm.
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { launch, requireDisplay } from './launch.mjs';
import { Failure, main, ROOT } from './run.mjs';
import { buildAddons } from './setup/dependencies.mjs';
import { installRuntime, OWN_PACKAGE } from './setup/runtime.mjs';
import { userElectronPackage } from './setup/user-runtime.mjs';

await main(async () => {
  if (!existsSync(join(ROOT, 'out/main/index.js'))) {
    throw new Failure(`The app is not built yet. Run "npm start" in ${ROOT}.`);
  }
  requireDisplay();
  await buildAddons();
  // `npm link` leads to a checkout, which has an Electron of its own.
  const runtime = await installRuntime(existsSync(OWN_PACKAGE) ? OWN_PACKAGE : await userElectronPackage());
  await launch(runtime.path, process.argv.slice(2));
});
