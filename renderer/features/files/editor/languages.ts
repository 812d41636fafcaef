import { css } from '@codemirror/lang-css';
import { html } from '@codemirror/lang-html';
import { javascript } from '@codemirror/lang-javascript';
import { php } from '@codemirror/lang-php';
import { StreamLanguage, type StreamParser } from '@codemirror/language';
import { nginx } from '@codemirror/legacy-modes/mode/nginx';
import { properties } from '@codemirror/legacy-modes/mode/properties';
import { python } from '@codemirror/legacy-modes/mode/python';
import { shell } from '@codemirror/legacy-modes/mode/shell';
import { standardSQL } from '@codemirror/legacy-modes/mode/sql';
import { toml } from '@codemirror/legacy-modes/mode/toml';
import { xml } from '@codemirror/legacy-modes/mode/xml';
import { yaml } from '@codemirror/legacy-modes/mode/yaml';
import type { Extension } from '@codemirror/state';

const byLines = (parser: StreamParser<unknown>) => () => StreamLanguage.define(parser);

/** The first that matches the path. */
const LANGUAGES: [RegExp, () => Extension][] = [
  [/\.(php|phtml)$/i, php],
  [/\.(html?|twig|vue)$/i, html],
  [/\.(s?css|less)$/i, css],
  [/\.([cm]?[jt]sx?|json)$/i, () => javascript({ typescript: true, jsx: true })],
  [/\.ya?ml$/i, byLines(yaml)],
  [/\.toml$/i, byLines(toml)],
  [/\.py$/i, byLines(python)],
  [/\.sql$/i, byLines(standardSQL)],
  [/\.(xml|svg)$/i, byLines(xml)],
  [/\.((ba)?sh|bashrc|profile|htaccess)$|\/(cron[^/]*|apache2|ssh)\//i, byLines(shell)],
  [/\/etc\/nginx\/|nginx\.conf$/i, byLines(nginx)],
  [/\.(ini|co?nf|cfg|properties|service|timer|env(\.\w+)?)$/i, byLines(properties)],
];

export function languageOf(path: string, text: string): Extension {
  const byName = LANGUAGES.find(([pattern]) => pattern.test(path))?.[1];
  return byName?.() ?? (/^#!.*sh\b/.test(text) ? byLines(shell)() : []);
}
