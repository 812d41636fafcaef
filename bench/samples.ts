/** The data that is moved: the same on every run. */
import { createCipheriv, createHash } from 'node:crypto';
import { mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { writeFile } from 'node:fs/promises';
import { join, relative } from 'node:path';

const MiB = 1024 * 1024;

/** Bytes that no compression helps with. */
export async function writeNoise(path: string, mebibytes: number): Promise<void> {
  const cipher = createCipheriv('aes-128-ctr', Buffer.alloc(16), Buffer.alloc(16));
  const zeros = Buffer.alloc(MiB);
  function* blocks() {
    for (let block = 0; block < mebibytes; block++) yield cipher.update(zeros);
  }
  await writeFile(path, blocks());
}

const WORDS = 'order cart item price total page user view list render title index value count'.split(' ');

const scatter = (index: number) => Math.imul(index + 1, 2_654_435_761) >>> 8;

const word = (index: number) => WORDS[scatter(index) % WORDS.length] ?? '';

/** Source files of about 0.5 to 4 KB, 50 to a folder. */
export function writeTree(root: string, files: number): void {
  for (let file = 0; file < files; file++) {
    const folder = join(root, `part-${Math.floor(file / 50)}`);
    const lines = Array.from({ length: 12 + (scatter(file) % 90) }, (_, line) => {
      const seed = file * 101 + line * 3;
      return `$${word(seed)} = ${word(seed + 1)}($${word(seed + 2)}, ${scatter(seed)});\n`;
    });
    mkdirSync(folder, { recursive: true });
    writeFileSync(join(folder, `${word(file)}-${file}.php`), `<?php\n${lines.join('')}`);
  }
}

/** A web server's log of exactly this many lines of 125 bytes. */
export function logText(lines: number): string {
  return Array.from({ length: lines }, (_, line) => {
    const time = new Date(1_767_225_600_000 + line * 137).toISOString();
    const request = `"GET /${word(line)}/${word(line + 7)}/${scatter(line)} HTTP/1.1"`;
    const entry = `192.0.2.${scatter(line) % 250} - - [${time}] ${request} 200 ${scatter(line) % 9000}`;
    return `${`${entry} "Mozilla/5.0 (X11; Linux x86_64) Gecko/20100101 Firefox/140.0"`.slice(0, 124)}\n`;
  }).join('');
}

/** Of the files' names and contents. */
export function hashOfTree(root: string): string {
  const hash = createHash('sha256');
  const files = readdirSync(root, { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile());
  for (const path of files.map((file) => join(file.parentPath, file.name)).sort())
    hash.update(`${relative(root, path)}\0`).update(readFileSync(path));
  return hash.digest('hex');
}
