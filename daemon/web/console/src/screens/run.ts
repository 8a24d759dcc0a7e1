import { card, chooser, field, fill, h, setChoices } from "../dom";
import { identity, sentence } from "../format";
import { icon, type IconName } from "../icons";
import type { Inspection } from "../messages";
import { PartView } from "../scene/part_view";
import { coalesced, type Screen, whenChanged } from "../screen";
import type { Station } from "../station";
import { actionButton, attempt, complain } from "../widgets/action";
import { measurementRows } from "../widgets/measurements";
import { scanButton } from "../widgets/scan_button";

const RECENT_PARTS = 24;

// The headline's look, its icon, its word and the line under it.
function headline(station: Station): [string, IconName, string, string] {
  const { status, current } = station;
  if (!station.online || !status) return ["idle", "lost", "Offline", "There is no current verdict."];
  if (status.state === "fault")
    return ["halted", "warning", "Fault", "No part can be inspected until it is put right."];
  if (status.state === "stopped") return ["idle", "stop", "Stopped", "Press Start to inspect parts."];
  if (status.state === "busy") return ["working", "busy", "Busy", "Keep clear of the laser."];
  if (!current) return ["idle", "waiting", "Ready", status.recipe ? "Waiting for a part." : "No recipe is chosen."];
  return [current.verdict, current.verdict, sentence(current.verdict), identity(current)];
}

export class RunScreen implements Screen {
  readonly element: HTMLElement;
  readonly events: Screen["events"] = ["points", "progress"];
  private readonly verdict = h("div", { role: "status" });
  private readonly progress = h("progress");
  private readonly caption = h("span", "note");
  private readonly rows = h("div", "rows");
  private readonly recent = h("div", "recent");
  private readonly part = h("input", { maxLength: 128, placeholder: "Optional", autocomplete: "off" });
  private readonly recipe: HTMLSelectElement;
  private readonly simulated: HTMLSelectElement;
  private readonly start: HTMLButtonElement;
  private readonly view: PartView;
  private readonly changes = {
    headline: whenChanged(),
    parts: whenChanged(),
    recipes: whenChanged(),
    rows: whenChanged(),
  };
  private inspections: Inspection[] = [];

  constructor(private readonly station: Station) {
    this.view = new PartView(station, false);
    this.recipe = chooser("Recipe", [], "", (name) => {
      this.recipe.value = station.status?.recipe ?? "";
      attempt(station, "operator", () => station.call("use_recipe", { name }));
    });
    this.simulated = chooser("Simulated part", [], "", (part) => {
      if (part) attempt(station, "operator", () => station.call("simulate", { part }));
    });
    this.view.element.append(h("div", "tools", this.simulated));
    this.start = actionButton(station, "operator", "large", [icon("run"), "Start"], () => station.call("start"));
    const label = (): string => (station.status?.motion === "conveyor" ? "Scan" : "Sweep");
    const sweep = scanButton(station, "large primary", label, (params) => this.inspect(params));
    const controls = h(
      "div",
      "card controls",
      field("Recipe", this.recipe),
      field("Part id", this.part),
      this.start,
      sweep,
    );
    const measurements = h(
      "section",
      "card results",
      h("header", "", h("h2", "", "Measurements"), this.caption),
      this.rows,
    );
    const history = card("Recent parts", "strip", this.recent);
    this.element = h(
      "div",
      "screen run",
      h("div", "column", h("div", "headline", this.verdict, this.progress), measurements, controls),
      h("div", "column", this.view.element, history),
    );
  }

  show(shown: AbortSignal): void {
    const load = coalesced(async () => {
      this.inspections = (await this.station.history({ limit: RECENT_PARTS })).inspections;
      const tile = (inspection: Inspection): HTMLElement => {
        const { id, verdict } = inspection;
        return h(
          "a",
          { href: `#part/${id}`, className: verdict, title: `${verdict}: ${identity(inspection)}` },
          icon(verdict),
        );
      };
      fill(this.recent, ...this.inspections.map(tile).reverse());
      this.update();
    }, complain);
    this.station.follow("connected", load, shown);
    this.station.on("inspection", load, shown);
    this.station.follow("changed", () => this.update(), shown);
    this.station.on("progress", ({ fraction }) => (this.progress.value = fraction ?? 0), shown);
    this.view.follow(shown);
  }

  private async inspect(params: object): Promise<void> {
    const part = this.part.value;
    await this.station.call("sweep", { ...params, part });
    // The next part must not inherit this one's id.
    if (this.part.value === part) this.part.value = "";
  }

  private update(): void {
    const { status, session, current, online, recipes } = this.station;
    const [look, symbol, word, detail] = headline(this.station);
    this.changes.headline([word, detail], () => {
      this.verdict.className = `verdict ${look}`;
      fill(this.verdict, h("div", "word", icon(symbol), word), h("p", "", detail));
      this.progress.value = 0;
      this.start.disabled = status?.state === "ready" || status?.state === "busy";
    });
    const parts = session?.simulated_parts ?? [];
    this.changes.parts(parts, () => setChoices(this.simulated, [["", "Change the simulated part…"], ...parts], ""));
    this.simulated.hidden = parts.length === 0;
    const names = recipes.map(({ name }) => name);
    this.changes.recipes([names, status?.recipe], () => setChoices(this.recipe, names, status?.recipe ?? ""));
    const last = current ?? this.inspections.at(-1);
    const past = !current || !online;
    this.changes.rows([last?.id, past], () => {
      this.rows.classList.toggle("past", past);
      this.view.element.classList.toggle("earlier", past);
      this.caption.textContent = !last
        ? ""
        : past
          ? `Earlier: ${identity(last)}`
          : `${last.recipe}, revision ${last.revision}`;
      const hint = last?.looks_like ? ` It looks like “${last.looks_like}”.` : "";
      fill(
        this.rows,
        last?.reason && h("p", "reason", `${sentence(last.reason)}.${hint}`),
        ...(last ? measurementRows(last) : [h("p", "empty", "No part has been inspected yet.")]),
      );
    });
  }
}
