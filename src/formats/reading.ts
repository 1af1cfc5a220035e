import type { Host } from '../core/host.js';
import type { ResolvedPath } from '../core/paths.js';
import type { ByteSource } from './byte-source.js';
import type { PartOptions } from './format.js';
import type { LineRange, PageBudget } from './text/paging.js';

export interface ReadOptions extends LineRange, PartOptions {
  tail?: number;
  /** A member of an archive, or an attachment. One inside another is `outer.zip/inner.txt`. */
  entry?: string;
  as?: 'text' | 'source' | 'image';
  /** The most bytes that the images or the blob may have. */
  mediaBytes?: number;
  /** Whether to return a binary file's bytes as well as its description. */
  blob?: boolean;
}

/** One read of a file, or of what has been unpacked from it so far. */
export interface Reading {
  /** The file on disk. */
  file: ResolvedPath;
  /** Changes whenever that file does. Absent if the file was written too recently for that. */
  version?: () => string;
  /** Where `source` lies in that file, if it is a member or an attachment. */
  entry?: string;
  /** Whether `source` was unpacked from gzip. */
  gunzipped?: boolean;
  source: ByteSource;
  /** The name whose extension counts. */
  name: string;
  options: ReadOptions;
  page: PageBudget;
  host: Host;
}
