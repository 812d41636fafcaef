import type { Findings } from './findings.ts';
import { findKnownBeginning, type Form, type KnownSecret, spell } from './known.ts';
import { covers, isAlsoName, type Reach, REACHES, reachOf } from './reach.ts';
import { StringSet } from './string-set.ts';

const LEAD = 32;
const MOST_VALUES = 2000;
/** From one file or output. A log can hold a new token on every line. */
const MOST_FROM_ONE_SOURCE = 500;

export interface LearnedValue extends KnownSecret {
  reach: Reach;
  /** Numbers the file or output that it came from. */
  source: number;
  /** The assistant wrote it in the call that printed it. */
  byAssistant: boolean;
}

/** What a scan knows of the values that were masked before, and how it adds to them. */
export interface Recall {
  find: (text: string, findings: Findings, unfinished: boolean) => void;
  learn?: Learner | undefined;
}

/** Takes a secret and the text around it. */
type Learner = (secret: KnownSecret, nearby: string) => void;

/** Leaves out a value that ends `line`, since the rest of it may be on its way. */
export function exceptEndOf(line: string, { find, learn }: Recall): Recall {
  return {
    find,
    learn(secret, nearby) {
      if (!line.endsWith(secret.value)) learn?.(secret, nearby);
    },
  };
}

/** A value that was found in a URL or between quotes may stand for another. */
function unescaped(value: string): string[] {
  const decoded = value.replace(/(?:%[\da-f]{2})+/gi, (run) =>
    Buffer.from(run.replaceAll('%', ''), 'hex').toString(),
  );
  return [...new Set([value, decoded, value.replace(/\\(["'\\/$])|'(')/g, '$1$2')])];
}

/** The values that were masked on one server. */
export class LearnedValues {
  /** The one that was last seen as a secret comes last. */
  readonly #values = new Map<string, LearnedValue>();
  #forms = new StringSet<Form & { learned: LearnedValue }>();
  #lastSource = 0;
  readonly #changed: () => void;

  constructor(changed: () => void = () => undefined) {
    this.#changed = changed;
  }

  get all(): LearnedValue[] {
    return [...this.#values.values()];
  }

  restore(values: readonly LearnedValue[]): void {
    for (const learned of values) this.#add(learned);
    this.#lastSource = Math.max(this.#lastSource, ...values.map(({ source }) => source));
  }

  /** Says whether the value is remembered. */
  addTyped(value: string): boolean {
    const reach = reachOf(value, true);
    if (reach === undefined) return false;
    this.#add({ name: 'password', value, reach, source: ++this.#lastSource, byAssistant: false });
    this.#changed();
    return true;
  }

  /** Learns from one file or output. `assistantText` is what the assistant wrote to get it. */
  learner(assistantText = ''): Learner {
    const source = ++this.#lastSource;
    let remaining = MOST_FROM_ONE_SOURCE;
    return ({ name, value }, nearby) => {
      let reach = remaining > 0 && !this.#touch(value) ? reachOf(value) : undefined;
      if (reach === undefined || (reach === 'value' && isAlsoName(value, nearby))) return;
      remaining--;
      // A line of a private key can also lie inside the public key.
      if (name === 'private-key') reach = 'word';
      // A copy, since a slice keeps all of the text that it was cut from in memory.
      const copy = Buffer.from(value).toString();
      this.#add({ name, value: copy, reach, source, byAssistant: assistantText.includes(value) });
      this.#changed();
    };
  }

  find(text: string, findings: Findings, unfinished: boolean, wanted?: (one: LearnedValue) => boolean): void {
    this.#forms.find(text, ({ text: form, kind, learned }, start) => {
      const end = start + form.length;
      if (wanted?.(learned) === false) return;
      if (covers(learned.reach, text.slice(Math.max(0, start - LEAD), start), form, text.charAt(end)))
        findings.secret(start, end, kind);
    });
    if (unfinished) findKnownBeginning(text, this.#forms.items, findings);
  }

  #touch(value: string): boolean {
    const learned = this.#values.get(value);
    if (learned && this.#values.delete(value)) this.#values.set(learned.value, learned);
    return learned !== undefined;
  }

  #add(learned: LearnedValue): void {
    const before = this.#values.get(learned.value);
    if (before && REACHES.indexOf(before.reach) >= REACHES.indexOf(learned.reach)) return;
    if (this.#values.size >= MOST_VALUES) this.#evict();
    this.#values.set(learned.value, learned);
    this.#index(learned);
  }

  #index(learned: LearnedValue): void {
    const { name, value, reach } = learned;
    const secrets = unescaped(value).map((spelling) => ({ name, value: spelling }));
    const forms = reach === 'value' ? [{ text: value, kind: name }] : spell(secrets);
    for (const form of forms) this.#forms.add({ ...form, learned });
  }

  /** Drops a quarter, first from the sources that gave the most, so that logs cannot push out a site's passwords. */
  #evict(): void {
    const counts = new Map<number, number>();
    for (const { source } of this.#values.values()) counts.set(source, (counts.get(source) ?? 0) + 1);
    const countOf = ({ source }: LearnedValue) => counts.get(source) ?? 0;
    const dropped = this.all.sort((a, b) => countOf(b) - countOf(a)).slice(0, MOST_VALUES / 4);
    for (const { value } of dropped) this.#values.delete(value);
    this.#forms = new StringSet();
    for (const learned of this.#values.values()) this.#index(learned);
  }
}
