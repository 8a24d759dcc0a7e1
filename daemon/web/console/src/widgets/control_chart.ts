import uPlot from "uplot";
import { figure, h, themeColour } from "../dom";
import { decimalsOf, fixed, unitSign } from "../format";
import type { Figures, Inspection } from "../messages";
import { Chart, chartAxis } from "./chart";

const CAPABLE = 1.33;
const FEWEST_FOR_CAPABILITY = 30;

interface Level {
  name: string;
  value: number;
  colour: string;
  dashed: boolean;
}

function drawLevels(plot: uPlot, levels: Level[]): void {
  const { ctx, bbox } = plot;
  const scale = uPlot.pxRatio;
  const named: number[] = [];
  ctx.save();
  Object.assign(ctx, { font: `${10 * scale}px Inter`, textAlign: "left", textBaseline: "middle", lineWidth: scale });
  for (const { name, value, colour, dashed } of levels) {
    const y = Math.round(plot.valToPos(value, "y", true)) + 0.5;
    if (!(y >= bbox.top && y <= bbox.top + bbox.height)) continue;
    ctx.strokeStyle = ctx.fillStyle = themeColour(colour);
    ctx.setLineDash(dashed ? [4 * scale, 4 * scale] : []);
    ctx.stroke(new Path2D(`M${bbox.left} ${y}h${bbox.width}`));
    if (named.some((other) => Math.abs(other - y) < 11 * scale)) continue;
    named.push(y);
    ctx.fillText(name, bbox.left + bbox.width + 6 * scale, y);
  }
  ctx.restore();
}

// An individuals chart of one measurement. A click on it opens that part.
export class ControlChart {
  readonly element: HTMLElement;
  private readonly chart: Chart;

  constructor(name: string, stats: Figures, inspections: Inspection[], toLimits: boolean) {
    const readings = inspections.map(({ measurements }) => measurements[name]);
    const values = readings.map((measurement) => measurement?.value ?? null);
    const known = values.filter((value) => value !== null);
    const { unit, upper, sigma, cpk, ppk } = stats;
    const lower = stats.one_sided ? -Infinity : stats.lower;
    const mean = stats.mean ?? NaN;
    const control = 3 * (stats.short_sigma ?? NaN);
    const levels: Level[] = [
      { name: "USL", value: upper, colour: "scrap", dashed: false },
      { name: "LSL", value: lower, colour: "scrap", dashed: false },
      { name: "Mean", value: mean, colour: "muted", dashed: false },
      { name: "UCL", value: mean + control, colour: "rework", dashed: true },
      { name: "LCL", value: mean - control, colour: "rework", dashed: true },
    ];
    const inView = [...known, ...levels.slice(toLimits ? 0 : 2).map(({ value }) => value)].filter(Number.isFinite);
    const [least, most] = inView.length > 0 ? [Math.min(...inView), Math.max(...inView)] : [stats.lower, upper];
    const margin = 0.1 * (most - least) || 0.01;
    const dots = (colour: string, size: number): uPlot.Series.Points => ({
      show: true,
      size,
      width: 0,
      fill: themeColour(colour),
    });
    this.chart = new Chart({
      padding: [6, 40, 0, 0],
      cursor: { y: false, drag: { x: false, y: false } },
      scales: {
        x: { time: false, range: (_, first, last) => [first - 0.5, last + 0.5] },
        y: { range: [least - margin, most + margin] },
      },
      axes: [
        chartAxis({ incrs: [1, 2, 5, 10, 20, 50, 100, 200, 500, 1e3, 1e4, 1e5, 1e6], grid: { show: false } }),
        chartAxis({ size: 56, space: 26, values: (_, ticks) => ticks.map((tick) => `${Number(tick.toFixed(4))}`) }),
      ],
      series: [
        {},
        { stroke: themeColour("accent"), width: 1.25, points: dots("accent", known.length > 200 ? 2 : 5) },
        { paths: () => null, points: dots("scrap", 9) },
      ],
      hooks: { drawAxes: [(plot) => drawLevels(plot, levels)] },
    });
    const { plot } = this.chart;
    const failed = values.map((value, i) => (readings[i]?.verdict === "pass" ? null : value));
    plot.setData([inspections.map(({ id }) => id), values, failed]);
    plot.over.onclick = () => (location.hash = `part/${inspections[plot.cursor.idx ?? -1]?.id ?? ""}`);
    const decimals = decimalsOf(unit);
    const figures = h(
      "div",
      "figures",
      known.length < FEWEST_FOR_CAPABILITY
        ? figure("Few values", `${known.length}`, "warn")
        : figure("Values", `${known.length}`),
      figure("Mean", fixed(mean, decimals)),
      figure("σ", fixed(sigma, decimals + 1)),
      figure("Cpk", fixed(cpk, 2), (cpk ?? Infinity) < CAPABLE ? "warn" : ""),
      figure("Ppk", fixed(ppk, 2), (ppk ?? Infinity) < CAPABLE ? "warn" : ""),
    );
    const title = h("h3", "", name, h("small", "", unitSign(unit)));
    this.element = h("section", "card control-chart", h("header", "", title, figures), this.chart.element);
  }

  close(): void {
    this.chart.plot.destroy();
  }
}
