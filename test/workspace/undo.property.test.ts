// UNDO_SEEDS=200 tries more seeds, and UNDO_FIRST_SEED=17 starts at one that failed.
import { describe, expect, test } from '@jest/globals';
import fc from 'fast-check';
import { chmodSync, lchownSync, linkSync, mkdirSync, symlinkSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import {
  canBeNobody,
  connectAsNobody,
  hasAcls,
  isRoot,
  NOBODY,
  setAcl,
  setAttribute,
  snapshotOf,
  withoutXattr,
} from '../support/access.js';
import { docx, paragraph, xlsx } from '../support/documents.js';
import { tempFolder } from '../support/folders.js';
import { connect } from '../support/server.js';
import { folderOnOtherDevice, hasOtherDevice } from '../support/workspace.js';

const SEEDS = Number(process.env.UNDO_SEEDS ?? 3);
const FIRST_SEED = Number(process.env.UNDO_FIRST_SEED ?? 1);
const STEPS = 40;

const restore = (file) => ['restore_file', { path: file }];
const UNDO_LAST = ['undo_changes'];
const remove = (file) => ['delete_file', { path: file, recursive: true }];

/**
 * One entry for each kind of change. Given a `Picker`, it returns the call, and the calls that undo it.
 * To cover a new tool, add an entry: the last test fails until one uses it.
 */
const CHANGES = {
  create: (pick, file = pick.free()) => ({
    call: ['write_file', { path: file, content: pick.text() }],
    undo: [remove(pick.topMissing(file))],
  }),
  overwrite: (pick, file = pick.fileOrLink()) => ({
    call: ['write_file', { path: file, content: pick.text() }],
    undo: [restore(file)],
  }),
  append: (pick, file = pick.fileOrLink()) => ({
    call: ['write_file', { path: file, content: pick.text(), append: true }],
    undo: [restore(file)],
  }),
  edit: (pick, file = pick.fileOrLink()) => ({
    call: ['edit_file', { path: file, edits: [{ oldText: 'line', newText: `${pick.text()}line`, replaceAll: true }] }],
    undo: [restore(file)],
  }),
  export: (pick, file = Object.keys(pick.tree).find((name) => name.endsWith('.json')) ?? `${pick.free()}.json`) => ({
    call: [
      'export_query',
      { path: file, sql: `select '${pick.name()}'`, tables: [{ path: pick.fileOrLink() }], overwrite: true },
    ],
    undo: [pick.tree[file] ? restore(file) : remove(pick.topMissing(file))],
  }),
  'create a folder': (pick, folder = pick.free()) => ({
    call: ['create_directory', { path: folder }],
    undo: [remove(pick.topMissing(folder))],
  }),
  delete: (pick, entry = pick.any()) => ({ call: remove(entry), undo: [restore(entry)] }),
  copy: (pick, destination = pick.free()) => ({
    call: ['copy_file', { source: pick.any(), destination }],
    undo: [remove(pick.topMissing(destination))],
  }),
  'copy over': (pick, destination = pick.any()) => ({
    call: ['copy_file', { source: pick.any(), destination, overwrite: true }],
    undo: [restore(destination)],
  }),
  move: (pick, source = pick.any(), destination = pick.free()) => ({
    call: ['move_file', { source, destination }],
    undo: [
      ['move_file', { source: destination, destination: source }],
      ...(pick.topMissing(destination) === destination ? [] : [remove(pick.topMissing(destination))]),
    ],
  }),
  'move over': (pick, source = pick.any(), destination = pick.any()) => ({
    call: ['move_file', { source, destination, overwrite: true }],
    undo: [['move_file', { source: destination, destination: source }], restore(destination)],
  }),
  'write a document': (pick, file = pick.free() + pick.one(['.docx', '.xlsx'])) => ({
    call: ['write_file', { path: file, content: pick.text() }],
    undo: [remove(pick.topMissing(file))],
  }),
  'edit a document': (pick, file = pick.ending('.docx')) => ({
    call: ['edit_file', { path: file, edits: [{ oldText: 'line', newText: `${pick.name()} line`, replaceAll: true }] }],
    undo: [restore(file)],
  }),
  'edit a workbook': (pick, file = pick.ending('.xlsx')) => ({
    call: ['edit_spreadsheet', { path: file, cells: [{ cell: 'B2', value: pick.name() }] }],
    undo: [restore(file)],
  }),
  'replace in files': (pick) => ({
    call: [
      'replace_in_files',
      { path: pick.folder(), oldText: 'line', newText: `${pick.name()} line`, regex: pick.one([true, false]) },
    ],
    undo: [UNDO_LAST],
  }),
  'move in a chain or a cycle': (pick, names = [pick.any(), pick.any(), pick.any()]) => {
    const destinations = [...names.slice(1), pick.one([names[0], names[0], pick.free(), pick.any()])];
    const moves = names.map((source, index) => ({ source, destination: destinations[index] }));
    return { call: ['move_files', { moves, overwrite: true }], undo: [UNDO_LAST] };
  },
};

/** Seeded choices among the paths of `tree`, a snapshot. */
class Picker {
  tree = {};
  #names = 0;

  constructor(seed) {
    this.numbers = fc.sample(fc.noBias(fc.nat()), { seed, numRuns: 3000 });
  }

  one = (items) => items[this.numbers.pop() % items.length];
  name = () => `n${this.#names++}`;
  text = () => `line ${this.name()} é\n`.repeat(this.one([1, 1, 2, 9]));
  #paths = (isWanted) => Object.keys(this.tree).filter((name) => isWanted(this.tree[name], name));
  any = () => this.one(Object.keys(this.tree)) ?? 'absent';
  ending = (ending) => this.one(this.#paths((_, name) => name.endsWith(ending))) ?? `absent${ending}`;
  folder = () => this.one(['.', ...this.#paths(({ type }) => type === 'folder')]);
  free = () => path.join(this.folder(), this.one(['', '', this.name()]), this.name());
  /** A write through a dangling link would create a file. */
  fileOrLink = () =>
    this.one(
      this.#paths(({ type, target }, name) =>
        type === 'link' ? this.tree[path.join(path.dirname(name), target)]?.type === 'file' : type === 'file',
      ),
    ) ?? '.';
  topMissing = (name) =>
    path.dirname(name) === '.' || this.tree[path.dirname(name)] ? name : this.topMissing(path.dirname(name));
}

/** `user` is whom the server runs as. */
function plantTree(root, pick, user) {
  const at = (name) => path.join(root, name);
  const [folders, files, own] = [['.'], [], []];
  const place = () => path.join(pick.one(folders), pick.name());
  function dress(name, modes, acls, mayBeForeign) {
    const owner = mayBeForeign && isRoot ? pick.one([user, user, 1234]) : user;
    if (hasAcls && pick.one([true, false])) setAttribute(at(name), 'user.tag', pick.name());
    if (isRoot) lchownSync(at(name), owner, owner);
    chmodSync(at(name), pick.one(modes));
    if (hasAcls && pick.one([true, false])) setAcl(at(name), pick.one(acls));
    if (owner === user) own.push(name);
  }
  if (isRoot) lchownSync(root, user, user);
  for (let count = 0; count < 5; count++) {
    const name = place();
    mkdirSync(at(name));
    folders.push(name);
    dress(name, [0o700, 0o750, 0o755, 0o2775], ['user:4321:rx', 'default:user:4321:rwx'], user === 0);
  }
  for (let count = 0; count < 12; count++) {
    const name = place();
    writeFileSync(at(name), pick.one(['', pick.text(), pick.text(), pick.text()]));
    files.push(name);
    dress(name, [0o600, 0o640, 0o644, 0o666, 0o755, 0o444], ['user:4321:rw,group::---,mask::rw', 'group:4321:r'], true);
  }
  for (const [ending, bytes] of [
    ['.docx', docx(paragraph('line'))],
    ['.xlsx', xlsx({ Sheet: [['line']] })],
  ]) {
    const name = place() + ending;
    writeFileSync(at(name), bytes);
    dress(name, [0o600, 0o644], ['group:4321:r'], false);
  }
  for (let count = 0; count < 3; count++) {
    linkSync(at(pick.one(files.filter((name) => own.includes(name)))), at(place()));
    const link = place();
    symlinkSync(
      path.relative(path.dirname(link), pick.one([...files, ...folders.slice(1), 'dangling'])) || '.',
      at(link),
    );
    if (isRoot) lchownSync(at(link), user, user);
  }
}

const me = process.getuid?.() ?? 0;
const SERVERS = [
  ['with the store on the same disk', true, me, (root) => connect([root])],
  [
    'with the store on another disk',
    hasOtherDevice,
    me,
    (root) => connect([root], { env: { PEGBOARD_STATE_DIR: folderOnOtherDevice() } }),
  ],
  ['where ACLs cannot be read', true, me, (root) => connect([root], { env: withoutXattr() })],
  ["as a user without privileges, among others' files", canBeNobody, NOBODY, connectAsNobody],
];

for (const [title, isPossible, user, start] of SERVERS) {
  (isPossible && process.platform === 'linux' ? describe : describe.skip)(title, () => {
    const seeds = Array.from({ length: SEEDS }, (_, index) => FIRST_SEED + index);
    test.each(seeds)('each change and its undo give back the same tree (seed %i)', async (seed) => {
      const [root, pick] = [tempFolder(), new Picker(seed)];
      plantTree(root, pick, user);
      const { call, ok } = await start(root);
      const lastId = async () => /^\w{12}\b/.exec(await ok('list_changes'))?.[0];
      const planted = snapshotOf(root);
      let undone = 0;
      for (let step = 0; step < STEPS; step++) {
        const before = (pick.tree = snapshotOf(root));
        const change = pick.one(Object.values(CHANGES))(pick);
        const earlierId = await lastId();
        const { isError, text } = await call(...change.call);
        const said = [text];
        // A refused call must have changed nothing.
        for (const undo of isError ? [] : pick.one([change.undo, [UNDO_LAST]])) {
          const id = await lastId();
          if (undo !== UNDO_LAST) said.push(await ok(...undo));
          else if (id !== earlierId) said.push(await ok('undo_changes', { ids: [id] }));
        }
        expect({ step, change, said, tree: snapshotOf(root) }).toEqual({ step, change, said, tree: before });
        if (isError) continue;
        undone++;
        // Some changes are made again and stay, so that later ones meet their results and their saved versions.
        if (pick.one([true, false, false])) await ok(...change.call);
      }
      expect(undone).toBeGreaterThan(STEPS / 4);

      const changed = snapshotOf(root);
      const foreseen = await ok('undo_changes', { since: '2000-01-01', dryRun: true });
      expect(snapshotOf(root)).toEqual(changed);
      const said = await ok('undo_changes', { since: '2000-01-01' });
      expect({ said, tree: snapshotOf(root) }).toEqual({ said, tree: planted });
      expect(said).not.toContain('Left alone');
      const inPastTense = foreseen.replace(/^ {2}would (\w+)/gm, '  $1d');
      expect(inPastTense.split('\n').slice(1)).toEqual(said.split('\n').slice(1));
      const redone = await ok('undo_changes', { ids: [await lastId()] });
      expect({ redone, tree: snapshotOf(root) }).toEqual({ redone, tree: changed });
    });
  });
}

test('every tool that changes files has an entry', async () => {
  const { client } = await connect([tempFolder(), '--toolsets', 'files,data']);
  const changing = (await client.listTools()).tools.filter(({ annotations }) => !annotations.readOnlyHint);
  const changes = Object.values(CHANGES).map((change) => change(new Picker(1)));
  const used = new Set(changes.flatMap(({ call, undo }) => [call, ...undo].map(([tool]) => tool)));
  expect([...used].sort()).toEqual(changing.map(({ name }) => name).sort());
});
