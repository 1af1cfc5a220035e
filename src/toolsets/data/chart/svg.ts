import { mapStrings } from '../../../core/json.js';
import { chartOption, init, type ChartData } from './option.js';

export function chartSvg(chart: ChartData): string {
  const canvas = init(null, null, { renderer: 'svg', ssr: true, width: 900, height: 520 });
  try {
    // XML cannot hold control characters, even escaped.
    const printable = mapStrings(chart, (text) => text.replace(/[\p{Cc}\ufffe\uffff]/gu, ' '));
    canvas.setOption({ ...chartOption(printable), animation: false, backgroundColor: '#fff' });
    return canvas.renderToSVGString();
  } finally {
    canvas.dispose();
  }
}
