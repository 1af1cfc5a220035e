import { htmlToText } from '../html.js';
import { oneLine } from '../office/marks.js';

export type Header = [name: string, value: string | undefined];

export interface Body {
  html?: string;
  text?: string;
}

/** The headers that a mail program shows, then the body. HTML is preferred: its plain twin is often only a stub. */
export function messageText(headers: Header[], { html = '', text = '' }: Body): string {
  const lines = headers.flatMap(([name, value]) => (value ? `${name}: ${oneLine(value)}` : []));
  return `${lines.join('\n')}\n\n${htmlToText(html) || text.replaceAll('\r\n', '\n')}`.trim();
}
