import type { JsonObject } from './json.js';

/** `blob` is base64. */
export type ResourceContents = { uri: string; mimeType?: string } & ({ text: string } | { blob: string });

/** `data` is base64. */
export type Content =
  | { type: 'text'; text: string }
  | { type: 'image' | 'audio'; data: string; mimeType: string }
  | { type: 'resource'; resource: ResourceContents };

/** A handler's answer when plain text or plain data will not do: media, or data with its own wording. */
export class Reply<Data extends object | undefined = undefined> {
  readonly content: Content[];
  readonly data: Data | undefined;

  constructor(content: string | Content[], data?: Data) {
    this.content = typeof content === 'string' ? [{ type: 'text', text: content }] : content;
    this.data = data;
  }
}

/** Text, data (shown as JSON) or a `Reply`. */
export type Output = string | object;

export type ToolResult = {
  content: Content[];
  structuredContent?: JsonObject;
  isError?: true;
};
