import { card, chooser, field, figure, fill, h, Segments, setChoices } from "../dom";
import { fixed, sentence, timeOf } from "../format";
import type { Inspection, Verdict } from "../messages";
import { coalesced, type Screen } from "../screen";
import type { Station } from "../station";
import { complain } from "../widgets/action";
import { ControlChart } from "../widgets/control_chart";
import { verdictTag } from "../widgets/measurements";

const VERDICTS: Verdict[] = ["pass", "rework", "scrap", "invalid"];
const MOST_ROWS = 200;
const REFRESH_MS = 1000;

function partRow({ id, part, time, verdict, master }: Inspection): HTMLElement {
  const name = h("span", "name", master ? "Master part" : part);
  return h(
    "a",
    { href: `#part/${id}` },
    h("b", "", `${id}`),
    name,
    h("span", "note", timeOf(time)),
    verdictTag(verdict),
  );
}

export class HistoryScreen implements Screen {
  readonly element: HTMLElement;
  readonly events: Screen["events"] = [];
  private readonly load = coalesced(() => this.fetch(), complain);
  private readonly recipe = chooser("Recipe", [], "", this.load);
  private readonly limit = chooser(
    "Parts",
    ["50", "200", "1000", "5000"].map((n) => [n, `Last ${n}`]),
    "200",
    this.load,
  );
  private readonly part = h("input", { type: "search", placeholder: "Any", oninput: this.load, maxLength: 128 });
  private readonly scale = new Segments(
    [
      ["limits", "Tolerance"],
      ["data", "Values"],
    ],
    "limits",
    this.load,
  );
  private readonly totals = h("div", "totals");
  private readonly chartList = h("div", "charts");
  private readonly parts = h("div", "rows parts");
  private charts: ControlChart[] = [];

  constructor(private readonly station: Station) {
    const filters = h(
      "div",
      "card controls",
      field("Recipe", this.recipe),
      field("Parts", this.limit),
      field("Part id contains", this.part),
      h("div", "field", h("span", "", "Scale to"), this.scale.element),
    );
    const side = h("div", "column", card("Yield", "", this.totals), card("Parts", "results", this.parts));
    this.element = h("div", "screen with-side history", h("div", "column", filters, this.chartList), side);
  }

  show(shown: AbortSignal): void {
    const { station } = this;
    const start = (): void => {
      const names = station.recipes.map(({ name }) => name);
      setChoices(this.recipe, [...names, ["", "All recipes"]], this.recipe.value || (station.status?.recipe ?? ""));
      this.load();
    };
    station.follow("connected", start, shown);
    let due: ReturnType<typeof setTimeout> | undefined;
    const refresh = (): void => {
      due = undefined;
      this.load();
    };
    station.on("inspection", () => (due ??= setTimeout(refresh, REFRESH_MS)), shown);
  }

  private async fetch(): Promise<void> {
    const recipe = this.recipe.value;
    const query = { recipe, part: this.part.value, limit: Number(this.limit.value) };
    const { inspections: all, figures } = await this.station.history(query);
    const made = all.filter(({ master }) => !master);
    this.showYield(made);
    fill(this.parts, ...all.slice(-MOST_ROWS).reverse().map(partRow));
    for (const chart of this.charts) chart.close();
    this.charts = Object.entries(recipe ? figures : {}).map(
      ([name, each]) => new ControlChart(name, each, made, this.scale.value === "limits"),
    );
    const nothing = made.length > 0 ? "Choose a recipe to see its charts." : "No inspection matches.";
    fill(
      this.chartList,
      ...this.charts.map(({ element }) => element),
      this.charts.length === 0 && h("p", "empty", nothing),
    );
  }

  private showYield(inspections: Inspection[]): void {
    const count = (wanted: Verdict): number => inspections.filter(({ verdict }) => verdict === wanted).length;
    const shares = VERDICTS.map((verdict) => {
      const share = h("i", verdict);
      share.style.flexGrow = `${count(verdict)}`;
      return share;
    });
    fill(
      this.totals,
      h(
        "p",
        "yield",
        h("b", "", `${fixed((100 * count("pass")) / inspections.length, 1)} %`),
        `of ${inspections.length} parts`,
      ),
      h("div", "shares", ...shares),
      h("div", "figures", ...VERDICTS.map((verdict) => figure(sentence(verdict), `${count(verdict)}`))),
    );
  }
}
