/** Amounts in words, the same in the window and in results. */
import prettyBytes from 'pretty-bytes';

const plurals = new Intl.PluralRules('en');

/** The word that goes with the count: "is" or "are". */
export const plural = (count: number, one: string, many = `${one}s`) =>
  plurals.select(count) === 'one' ? one : many;

export const counted = (count: number, noun: string) =>
  `${count.toLocaleString('en')} ${plural(count, noun)}`;

export const sizeInWords = (bytes: number) =>
  bytes < 1000
    ? counted(bytes, 'byte')
    : prettyBytes(bytes, { locale: 'en', minimumFractionDigits: 1, maximumFractionDigits: 1 });
