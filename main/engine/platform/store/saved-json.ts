import { parse, printParseErrorCode, type ParseError } from 'jsonc-parser';

/** JSON as a person leaves it after editing, with comments and trailing commas. */
export function parseSavedJson(file: string, text: string): unknown {
  const errors: ParseError[] = [];
  const json: unknown = parse(text, errors, { allowTrailingComma: true });
  const [first] = errors;
  if (!first) return json;
  const problem = printParseErrorCode(first.error).replace(/\B[A-Z]/g, ' $&');
  const line = text.slice(0, first.offset).split('\n').length;
  throw new Error(`${file} is not JSON, or is cut short: ${problem.toLowerCase()} at line ${line}.`);
}
