#!/usr/bin/env node
import { launch } from './launch.mjs';
import { main } from './run.mjs';

await main(() => launch(process.argv.slice(2)));
