// The MCP Apps view of `show_chart`. It runs in the client's browser, as part of the page that the build makes.
import { App } from '@modelcontextprotocol/ext-apps';
import { version } from '../../generated/version.js';
import { chartOption, init, type ChartData } from '../../toolsets/data/chart/option.js';

const frame = document.querySelector<HTMLElement>('#chart')!;
const caption = document.querySelector<HTMLElement>('#notes')!;
const app = new App({ name: 'Pegboard chart', version });
let chart: ChartData | undefined;
let canvas: ReturnType<typeof init> | undefined;

function draw(): void {
  const theme = app.getHostContext()?.theme ?? (matchMedia('(prefers-color-scheme: dark)').matches ? 'dark' : 'light');
  document.documentElement.style.colorScheme = theme;
  frame.hidden = !chart;
  canvas?.dispose();
  canvas = chart && init(frame, theme === 'dark' ? 'dark' : null, { renderer: 'svg' });
  if (chart) canvas?.setOption({ ...chartOption(chart), backgroundColor: 'transparent' });
}

app.ontoolresult = ({ structuredContent, content }) => {
  chart = structuredContent as ChartData | undefined;
  // A failed call has only its text.
  caption.textContent = (chart?.notes ?? content.map((part) => (part.type === 'text' ? part.text : ''))).join(' ');
  draw();
};
app.onhostcontextchanged = ({ theme }) => theme && draw();
new ResizeObserver(() => canvas?.resize()).observe(frame);
void app.connect().then(draw);
