import { mapStrings } from '../../../core/json.js';
import { chartOption, init, type ChartData } from './option.js';

export function chartSvg(chart: ChartData): string {
  const canvas = init(null, null, { renderer: 'svg', ssr: true, width: 900, height: 520 });
  try {
    // XML cannot hold control characters, even escaped.
    const printable = mapStrings(chart, (text) => text.replace(/[\p{Cc}\ufffe\uffff]/gu, ' '));
    // With no browser to measure text, ECharts assumes Arial's widths.
    const textStyle = { fontFamily: 'Arial, Helvetica, sans-serif' };
    canvas.setOption({ ...chartOption(printable), textStyle, animation: false, backgroundColor: '#fff' });
    return canvas.renderToSVGString();
  } finally {
    canvas.dispose();
  }
}
