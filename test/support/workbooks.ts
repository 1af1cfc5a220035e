import CFB from 'cfb';
import { strToU8, unzipSync, zipSync } from 'fflate';

const zip = (files) =>
  Buffer.from(
    zipSync(
      Object.fromEntries(
        Object.entries(files).map(([name, data]) => [name, typeof data === 'string' ? strToU8(data) : data]),
      ),
    ),
  );

/** The archive with these parts added or replaced. */
export const withParts = (bytes, parts) => zip({ ...unzipSync(bytes), ...parts });

/** `targets` maps an id to its type and its target. */
export function relationships(targets) {
  const list = Object.entries(targets).map(
    ([id, [type, target]]) =>
      `<Relationship Id="${id}" Type="x/${type}" Target="${target}"${type === 'hyperlink' ? ' TargetMode="External"' : ''}/>`,
  );
  return `<Relationships>${list.join('')}</Relationships>`;
}

export function ods(tables, styles = '', parts = {}) {
  return zip({
    mimetype: 'application/vnd.oasis.opendocument.spreadsheet',
    'content.xml': `<office:document-content><office:automatic-styles>${styles}</office:automatic-styles><office:body><office:spreadsheet>${tables}</office:spreadsheet></office:body></office:document-content>`,
    ...parts,
  });
}

/** A number is two bytes, a list is one byte for each item, and a string is UTF-16 after its flags. */
export function fields(...values) {
  return Buffer.concat(
    values.map((value) => {
      if (typeof value === 'number') return Buffer.from([value & 255, value >> 8]);
      return typeof value === 'string' ? fields([1], Buffer.from(value, 'utf16le')) : Buffer.from(value);
    }),
  );
}

export const double = (value) => Buffer.from(new Float64Array([value]).buffer);
export const record = (type, ...values) => fields(type, fields(...values).length, ...values);
export const substream = (kind, records, version = 0x600) =>
  fields(record(0x809, version, kind, Buffer.alloc(12)), ...records, record(0x0a));

/** `sheets` maps a name to the sheet's records. */
export function xls(sheets, { globals = [], hidden = [], version = undefined } = {}) {
  const bodies = Object.values(sheets).map((records) => substream(0x10, records));
  const head = (start) => {
    const list = Object.keys(sheets).map((name, index) => {
      const offset = start + Buffer.concat(bodies.slice(0, index)).length;
      return record(0x85, offset & 0xffff, offset >> 16, [Number(hidden.includes(name)), 0, name.length], name);
    });
    return substream(0x05, [...list, ...globals], version);
  };
  const container = CFB.utils.cfb_new();
  CFB.utils.cfb_add(container, 'Workbook', fields(head(head(0).length), ...bodies));
  return Buffer.from(CFB.write(container, { type: 'buffer' }));
}
