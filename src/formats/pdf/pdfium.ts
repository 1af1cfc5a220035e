import { init, type Methods } from '@embedpdf/pdfium';
import { ToolError } from '../../core/errors.js';
import { formatBytes } from '../../core/text.js';
import { encryptedError, MAX_MEMORY_BYTES, type InputFile } from '../format.js';
import { readWasm } from '../wasm.js';
import type { Box } from './geometry.js';

/** PDFium's C functions. They are called directly: the package's wrappers cost more than a call for one character. */
type Api = Record<keyof Methods | 'malloc' | 'free', (...args: number[]) => number>;

/** Addresses in PDFium's memory. `form` is 0 if the document has no form. */
export interface PdfDocument {
  handle: number;
  form: number;
}

export const [OBJECT_TEXT, OBJECT_IMAGE, OBJECT_FORM] = [1, 3, 5];

const SCRATCH_BYTES = 64;
const ERROR_PASSWORD = 4;
const ERROR_SECURITY_HANDLER = 5;

/** One instance of PDFium, and the ways to pass values in and out of its memory. */
export class Pdfium {
  /** Room for the results of one call. */
  readonly out: number;
  private view: { floats: Float32Array; doubles: Float64Array };

  constructor(
    readonly api: Api,
    private readonly memory: { buffer: ArrayBuffer },
  ) {
    api.PDFiumExt_Init();
    this.out = api.malloc(SCRATCH_BYTES);
    this.view = this.newView();
  }

  /** What is at `out`, as either kind of number. The views are valid only until the next call. */
  results(): Pdfium['view'] {
    // A view is emptied whenever the memory grows.
    if (this.view.floats.length === 0) this.view = this.newView();
    return this.view;
  }

  float(index: number): number {
    return this.results().floats[index]!;
  }

  /** The `FS_RECTF` at `out`. */
  box(): Box {
    const { 0: x1, 1: y1, 2: x2, 3: y2 } = this.results().floats;
    return { left: Math.min(x1!, x2!), top: Math.max(y1!, y2!), right: Math.max(x1!, x2!), bottom: Math.min(y1!, y2!) };
  }

  /** A view, which is valid only until the next call. */
  bytes(address: number, length: number): Buffer {
    return Buffer.from(this.memory.buffer, address, length);
  }

  /** Calls a getter that returns the length that it needs, once for the length and once for the bytes. */
  read(get: (address: number, length: number) => number): Buffer {
    const length = get(0, 0);
    const address = this.allocate(length);
    get(address, length);
    const copy = Buffer.from(this.bytes(address, length));
    this.api.free(address);
    return copy;
  }

  string(get: (address: number, length: number) => number, encoding: BufferEncoding = 'utf16le'): string {
    return this.read(get).toString(encoding).replaceAll('\0', '').trim();
  }

  /** Writes a short dictionary key to `out`. */
  key(name: string): number {
    this.bytes(this.out, SCRATCH_BYTES).write(`${name}\0`, 'latin1');
    return this.out;
  }

  pageObjects(page: number): number[] {
    const objects = new Array<number>(this.api.FPDFPage_CountObjects(page));
    for (let index = 0; index < objects.length; index++) objects[index] = this.api.FPDFPage_GetObject(page, index);
    return objects;
  }

  formObjects(form: number): number[] {
    const length = this.api.FPDFFormObj_CountObjects(form);
    return Array.from({ length }, (_, index) => this.api.FPDFFormObj_GetObject(form, index));
  }

  allocate(length: number): number {
    const address = this.api.malloc(length || 1);
    if (address) return address;
    throw new ToolError('too_large', `The PDF needs more than ${formatBytes(MAX_MEMORY_BYTES)} of memory.`);
  }

  open({ bytes, shown }: InputFile): PdfDocument & { close: () => void } {
    const { api } = this;
    const address = this.allocate(bytes.length);
    this.bytes(address, bytes.length).set(bytes);
    const handle = api.FPDF_LoadMemDocument(address, bytes.length, 0);
    if (!handle) {
      api.free(address);
      throw openError(api.FPDF_GetLastError(), bytes, shown);
    }
    const formInfo = api.FPDF_GetFormType(handle) && api.PDFiumExt_OpenFormFillInfo();
    const form = formInfo && api.PDFiumExt_InitFormFillEnvironment(handle, formInfo);
    const close = (): void => {
      if (form) api.PDFiumExt_ExitFormFillEnvironment(form);
      if (formInfo) api.PDFiumExt_CloseFormFillInfo(formInfo);
      api.FPDF_CloseDocument(handle);
      api.free(address);
    };
    return { handle, form, close };
  }

  private newView(): Pdfium['view'] {
    const { buffer } = this.memory;
    return { floats: new Float32Array(buffer, this.out, 16), doubles: new Float64Array(buffer, this.out, 8) };
  }
}

function openError(code: number, bytes: Buffer, shown: string): Error {
  if (code === ERROR_PASSWORD || code === ERROR_SECURITY_HANDLER) return encryptedError(shown);
  if (!bytes.subarray(0, 1024).includes('%PDF')) return new Error('it has no PDF header');
  if (!bytes.subarray(-1024).includes('%%EOF')) return new Error('its end is missing, as after a broken download');
  return new Error('its table of objects cannot be read');
}

let loading: Promise<Pdfium> | undefined;

export function loadPdfium(): Promise<Pdfium> {
  // Left alone, Emscripten would print to the standard output, which carries the protocol.
  const ignore = (): void => {};
  return (loading ??= init({
    wasmBinary: readWasm('@embedpdf/pdfium/pdfium.wasm'),
    print: ignore,
    printErr: ignore,
  }).then(({ pdfium }) => {
    const exports = pdfium.wasmExports as unknown as Api & { memory: { buffer: ArrayBuffer } };
    return new Pdfium(exports, exports.memory);
  }));
}
