import { count } from '../../../core/text.js';
import { sampleOf } from '../listing/output.js';
import type { Scope } from '../listing/scope.js';
import type { Summary } from './documents/summary.js';

/** How the note counts the files that were passed over for each reason. */
const WORDING = {
  document: (files: number) => `${count(files, 'document')}, as documents is false`,
  scan: (files: number, pages: number) => `${count(pages, 'scanned page')} in ${count(files, 'document')}`,
  incomplete: (files: number) => `any missing or misread text in ${count(files, 'document')}`,
  attachments: (files: number) => `the attachments of ${count(files, 'document')}`,
  encrypted: (files: number) => count(files, 'encrypted file'),
  corrupt: (files: number) => count(files, 'corrupt or unsupported document'),
  tooLarge: (files: number) => `${count(files, 'document')} over the size limit`,
  tooSlow: (files: number) => `${count(files, 'document')} that took too long to read`,
  archive: (files: number) => count(files, 'archive'),
  image: (files: number) => count(files, 'image'),
  binary: (files: number) => count(files, 'binary file'),
};

export type Reason = keyof typeof WORDING;

/** The files that a search did not look into, wholly or in part. */
export class Unsearched {
  readonly #keys = new Map<Reason, Set<string>>();
  #scannedPages = 0;

  add(reason: Reason, key: string): void {
    this.#keys.set(reason, (this.#keys.get(reason) ?? new Set<string>()).add(key));
  }

  addDocument(key: string, { failure, scannedPages = 0, incomplete, hasEntries }: Summary): void {
    this.#scannedPages += scannedPages;
    if (failure) this.add(failure, key);
    if (scannedPages > 0) this.add('scan', key);
    if (incomplete) this.add('incomplete', key);
    if (hasEntries) this.add('attachments', key);
  }

  notes(scope: Scope): string[] {
    const counts = Object.entries(WORDING).flatMap(([reason, wording]) => {
      const keys = this.#keys.get(reason as Reason);
      return keys ? `${wording(keys.size, this.#scannedPages)} (${sampleOf(keys, scope)})` : [];
    });
    if (counts.length === 0) return [];
    const hint = this.#keys.has('scan') ? ['read_file shows a scanned page as an image.'] : [];
    return [`Not searched: ${counts.join('; ')}.`, ...hint];
  }
}
