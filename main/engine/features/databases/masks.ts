/** Masks what the assistant must not read in rows, by the names of columns and by the values themselves. */
import { Refusal } from '../../../contract/refusal.ts';
import type { Database } from '../../../contract/settings.ts';
import {
  HOLDS_SETTING,
  is,
  isIdentifier,
  sensitivityIn,
  traceSensitive,
  traceSettings,
  type Statement,
  type Token,
} from '../../platform/sql/index.ts';
import type { Row } from './connection/driver.ts';

const EMAIL = /(?<![\w.%+-])[\w.%+-]{1,64}@[a-z\d-]{1,63}(?:\.[a-z\d-]{1,63}){1,8}/gi;
/** A name with its text, as PHP serialises them and as JSON has them. A cell may have been cut short. */
const NAMED_VALUE =
  /(s:\d+:"([\w-]{1,64})";s:\d+:")[^]*?(?=";(?:[sibd]:|\})|$)|("([\w-]{1,64})": ?")(?:[^"\\]|\\[^])*/g;

const placeholder = (kind: string) => `[masked:${kind}]`;

/** A database's error up to the first quoted text that is not known. A value may hold a quote itself. */
export function withoutValues(message: string, isKnown: (text: string) => boolean): string {
  const quoted = [...message.matchAll(/['"]([^'"]*)(?:['"](?=$|[\s.,:)]))?/g)];
  const unknown = quoted.find(
    ([whole, text = '']) => whole.length < text.length + 2 || !text || !isKnown(text),
  );
  return unknown ? message.slice(0, unknown.index) + placeholder('value') : message;
}

/** `mask` is for the secrets that Gatehouse recognises in any text. */
export function maskerFor(
  statement: Statement,
  { masksPersonal, database }: Database,
  mask: (text: string) => string,
) {
  const sensitivityOf = sensitivityIn(statement, masksPersonal);
  const { aliases, reshaped } = traceSensitive(statement, sensitivityOf);
  const settingsIn = traceSettings(statement, sensitivityOf);

  function maskInside(cell: string): string {
    const named = cell.replace(
      NAMED_VALUE,
      (whole, php?: string, phpName?: string, json?: string, jsonName?: string) => {
        const kind = sensitivityOf(phpName ?? jsonName ?? '');
        return kind ? (php ?? json ?? '') + placeholder(kind) : whole;
      },
    );
    return mask(masksPersonal ? named.replace(EMAIL, placeholder('personal')) : named);
  }

  const touchesSensitive = statement.tokens.some(
    (token) => isIdentifier(token) && sensitivityOf(token.value),
  );
  return {
    touchesSensitive,
    requireMaskable(): void {
      if (reshaped === undefined) return;
      throw new Refusal('not_inspection', {
        owner: `It would have shown the column ${reshaped} in a form that cannot be masked, so it did not run.`,
        assistant: `The column ${reshaped} is masked, and here it passes through an expression, a subquery or a UNION. Nothing ran. Select it by itself, count it, or use it only in a condition.`,
      });
    },
    /** Gives the function that masks a row with these columns. */
    rowOf: (columns: string[]) => {
      const kinds = columns.map((name) => aliases.get(name.toLowerCase()) ?? sensitivityOf(name));
      const settingsOf = settingsIn(columns);
      return (row: Row): Row => {
        const settings = settingsOf(row);
        return row.map((cell, at) => {
          const kind = kinds[at] ?? settings[at];
          return cell && (kind ? placeholder(kind) : maskInside(cell));
        });
      };
    },
    /** The statement for titles. The owner may have typed a password into it, so the values that it sets are left out. */
    title(): string {
      const { text, tokens } = statement;
      const isSecret = (token: Token) => sensitivityOf(token.value) === 'secret';
      if (!tokens.some((token) => isSecret(token) || is(token, 'identified'))) return text;
      const end = tokens.find((token) => token.depth === 0 && is(token, 'where'))?.start ?? Infinity;
      const values = tokens.filter(({ type, start }) => type === 'string' && start < end);
      return [0, ...values.map((one) => one.end)]
        .map((from, at) => text.slice(from, values[at]?.start))
        .join("'…'");
    },
    /** An error may quote a value. What the statement itself holds tells nothing new. */
    error(message: string, mayRead: boolean): string {
      const touchesSetting = statement.tokens.some(
        (token) => isIdentifier(token) && HOLDS_SETTING.test(token.value),
      );
      if (mayRead && !touchesSensitive && !touchesSetting) return maskInside(message);
      return withoutValues(message, (text) => statement.text.includes(text.replace(`${database}.`, '')));
    },
  };
}
