// Recognises the names that editors, file managers and people give to copies of a file. A "mark" is the part that they
// add, such as `.bak`. Paths are case-folded by `foldPath`. See docs/reference/security.md.

const COPY_WORDS =
  'bak|bk|bkp|backup|old|orig|original|prev|previous|save|saved|autosave|rej|tmp|temp|sw[a-p]|kate-swp|un~|crswap|' +
  'gz|crdownload|disabled|jb_old___|jb_tmp___|rpm(?:save|new|orig)|(?:dpkg|ucf)-(?:old|new|dist)|pac(?:save|new)|' +
  'sync-conflict-[\\w-]+|copy|kopie|copie|copia|cópia|копия|コピー|副本';
/** Ordinary names end in these too, as `report-2024` and `app-new` do. */
const AMBIGUOUS_WORDS =
  'new|local|dev|development|test|qa|uat|stage|staging|prod|production|tar|tgz|bz2|xz|zst|zip|\\d[\\dt:z]{0,24}';
const SEPARATOR = '[ ._-]{1,3}';

/** `sed -i -e` on macOS leaves `name-e`, and `sed -ibak` leaves `namebak`. */
const SED_MARK = '(?<=\\.\\w{1,20})(?:-e|bak)(?=/|$)';

/** `passwd-` is the backup of `passwd`, and people add `_` to put a file aside. */
const TRAILING_MARK = '[-_](?=/|$)';

/** The sides of a conflict, as `git mergetool` and Subversion leave them. */
const CONFLICT_MARK = '_(?:base|local|remote)_\\d{1,10}|\\.(?:mine|r\\d{1,10})(?=/|$)';

/** Notepad adds `.txt` to a name that has an extension already. */
const NOTEPAD_MARK = '(?<=\\.(?:json|ya?ml|toml))\\.txt(?=/|$)';

/** What follows a backup's mark, as in `secrets.yaml.bak.prod`, unless it makes the file code, prose or a sample. */
const LABEL = '(?!(?:[cm]?[jt]sx?|py|rb|php|go|sh|md|html|example|sample|template|dist)$)[^/]{1,60}$';

const COPY_MARK = `${SEPARATOR}(?:${COPY_WORDS})\\d{0,14}|${SED_MARK}|${TRAILING_MARK}|${CONFLICT_MARK}|${NOTEPAD_MARK}|\\.(?:bak|backup|old|orig)[_-][^./]{1,40}|のコピー| ?\\([^()/]{1,80}\\)|\\.?~\\d{0,4}|#`;
const LABELLED_MARK = `(?<=[^/])(?:\\.(?:bak|bkp|backup|old|orig|save|sw[a-p])\\d{0,14}\\.|~)${LABEL}`;
/** An ambiguous mark with no separator, as in `.env2`. Three to five digits are more often a part of the name. */
const JOINED_MARK = '(?<=[a-z])(?:\\d{1,2}|\\d{6,14}|old|orig|backup|copy|local|dev|prod)(?![^./])';
const MARKS = `(?<=[^/])(?:${COPY_MARK}|${SEPARATOR}(?:${AMBIGUOUS_WORDS})){1,6}`;

/** Vim may put `_` in place of the dot that begins a swap file's name. */
const SWAP_UNDERSCORE = '_(?=[^/]+\\.sw[a-p]$)';

/** A regular expression for what may stand before the original's name. */
export const COPY_PREFIX =
  '(?:copy (?:\\(\\d+\\) )?of |backup of |(?:old|backup|bak|orig)[._-]|\\.?#|\\._|\\.~lock\\.|~\\$?)';
/** The same for the start of a name that may have lost the original's first characters. */
export const ALTERED_START = `[%!]|${SWAP_UNDERSCORE}`;

const MARKED_START = `(?:^|/)(?:${COPY_PREFIX}|${ALTERED_START})`;
const anyMark = new RegExp(`${MARKED_START}|${MARKS}(?![^./])|${LABELLED_MARK}|${JOINED_MARK}`);
const plainMark = new RegExp(`${MARKED_START}|${COPY_MARK}|${LABELLED_MARK}`);
const copyMark = new RegExp(`(?:${COPY_MARK})(?![a-z])|(?:-e|bak)$`);
const prefixes = new RegExp(`(?<=^|/)${COPY_PREFIX}+(?=[^/])`, 'g');
const marksAtEnd = new RegExp(`${MARKS}(?=/|$)`, 'g');
const marksBeforeExtension = new RegExp(`${MARKS}(?=\\.)`, 'g');
const labelledMark = new RegExp(LABELLED_MARK);
const joinedMarks = new RegExp(JOINED_MARK, 'g');
const swapUnderscore = new RegExp(`^${SWAP_UNDERSCORE}`);
/** Vim and Emacs put the whole path into the name of a file in their backup folders. */
const flattenedPath = /(?<=^|\/)[%!][^/]+/g;

/**
 * The path itself, and each path that it may be a copy of: `secrets.yaml` for `.secrets.yaml.swp` or `secrets (1).yaml`.
 * With `strict`, an ambiguous mark counts only beside one that is not.
 */
export function withOriginals(folded: string, { strict = false } = {}): string[] {
  if (!(strict ? plainMark : anyMark).test(folded)) return [folded];
  const drop = (marks: string): string => (strict && !copyMark.test(marks) ? marks : '');
  // The original's own name may end like a mark, as `data.zip` does in `data.zip.bak`.
  const dropFromPlainMark = (marks: string): string => marks.slice(0, copyMark.exec(marks)?.index);
  const originalsOf = (copy: string): string[] => {
    const starts = new Set([copy, copy.replace(prefixes, ''), copy.replace(swapUnderscore, '.')]);
    const originals = [...starts]
      .map((start) => start.replace(flattenedPath, (name) => name.replace(/[%!]/g, '/')))
      .flatMap((start) => [start, start.replace(labelledMark, '')])
      .flatMap((start) =>
        [drop, dropFromPlainMark].flatMap((trim) => {
          const trimmed = start.replace(marksAtEnd, trim);
          return [trimmed, trimmed.replace(marksBeforeExtension, trim)];
        }),
      )
      .flatMap((original) => (strict ? original : [original, original.replace(joinedMarks, '')]))
      .filter((original, index, all) => original !== copy && all.indexOf(original) === index);
    // A swap file's name has a dot in front, whether or not the original's does.
    return originals.flatMap((original) => [original, original.replace(/(?<=^|\/)\.(?=[^/]+$)/, '')]);
  };
  const cut = folded.lastIndexOf('/') + 1;
  const [folder, name] = [folded.slice(0, cut), folded.slice(cut)];
  const names = [name, ...originalsOf(name)];
  const folders = [folder, ...originalsOf(folder)];
  return [...new Set(folders.flatMap((start) => names.map((end) => start + end)))];
}
