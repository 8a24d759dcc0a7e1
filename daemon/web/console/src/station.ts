import { Link } from "./link";
import type { Events, History, Inspection, Recipe, Role, Session, Status } from "./messages";

const ROLES: Role[] = ["viewer", "operator", "engineer"];
const ALWAYS: (keyof Events)[] = ["status", "inspection", "scan", "change"];
const TOKEN_KEY = "stria-token";

// Besides the station's events: a new connection, a change of anything below, and the need for a better token.
interface Notices extends Events {
  connected: null;
  changed: null;
  needs: Role;
}

export interface Packet<T> {
  head: T;
  parts: ArrayBuffer[];
}

export class TokenRefused extends Error {}

export function decodeJson(bytes: ArrayBuffer): unknown {
  return JSON.parse(new TextDecoder().decode(bytes));
}

// The station as this page knows it.
export class Station {
  session: Session | null = null; // Null while there is no connection.
  status: Status | null = null;
  recipes: Recipe[] = [];
  // The verdict on the part that is there now: it came over this connection, and nothing has happened since.
  current: Inspection | null = null;
  // The station refuses this page's token, or the lack of one.
  locked = false;

  private quiet = false;
  private token = sessionStorage.getItem(TOKEN_KEY) ?? localStorage.getItem(TOKEN_KEY) ?? "";
  private extra: (keyof Events)[] = [];
  private readonly notices = new EventTarget();
  private readonly link = new Link(
    {
      opened: () => void this.greet().catch(() => undefined),
      closed: () => this.lose(),
      quiet: (quiet) => {
        this.quiet = quiet;
        this.emit("changed", null);
      },
      poll: () => void this.refresh().catch(() => undefined),
      event: (event) => this.receive(event),
    },
    () => this.token,
  );

  get online(): boolean {
    return this.session !== null && !this.quiet;
  }

  get hasToken(): boolean {
    return this.token !== "";
  }

  may(role: Role): boolean {
    return ROLES.indexOf(this.session?.role ?? "viewer") >= ROLES.indexOf(role);
  }

  connect(): void {
    this.link.open();
  }

  call<T>(method: string, params: object = {}): Promise<T> {
    return this.link.call(method, params);
  }

  // Until `signal` aborts.
  on<K extends keyof Notices>(type: K, listener: (notice: Notices[K]) => void, signal?: AbortSignal): void {
    this.notices.addEventListener(type, (event) => listener((event as CustomEvent<Notices[K]>).detail), { signal });
  }

  // Calls `listener` now, and whenever this is announced.
  follow(type: "changed" | "connected", listener: () => void, signal?: AbortSignal): void {
    this.on(type, listener, signal);
    if (type === "changed" || this.session) listener();
  }

  emit<K extends keyof Notices>(type: K, detail: Notices[K]): void {
    this.notices.dispatchEvent(new CustomEvent(type, { detail }));
  }

  // The events that the screen on show needs. The station works out no others.
  want(events: (keyof Events)[]): void {
    this.extra = events;
    if (this.session) this.subscribe(this.session).catch(() => undefined);
  }

  // An empty token signs out. Throws TokenRefused, and then changes nothing.
  async signIn(token: string, remember: boolean): Promise<void> {
    if (!/^[\w-]*$/.test(token)) throw new TokenRefused("the token is wrong");
    if (token) await this.data("ping", {}, token);
    sessionStorage.removeItem(TOKEN_KEY);
    if (!token) localStorage.removeItem(TOKEN_KEY);
    else (remember ? localStorage : sessionStorage).setItem(TOKEN_KEY, token);
    this.token = token;
    this.connect();
  }

  async data(name: string, params: object = {}, token = this.token): Promise<ArrayBuffer> {
    const headers: HeadersInit = token ? { Authorization: `Bearer ${token}` } : {};
    const response = await fetch(`data/${name}`, { method: "POST", headers, body: JSON.stringify(params) });
    if (!response.ok) throw new (response.status === 401 ? TokenRefused : Error)(await response.text());
    return response.arrayBuffer();
  }

  // As Packet in resources.h lays it out.
  async packet<T>(name: string, params: object): Promise<Packet<T>> {
    const bytes = await this.data(name, params);
    const pieces: ArrayBuffer[] = [];
    for (let at = 0; at < bytes.byteLength;) {
      const size = new DataView(bytes).getUint32(at, true);
      pieces.push(bytes.slice(at + 4, at + 4 + size));
      at += 4 + 4 * Math.ceil(size / 4);
    }
    return { head: decodeJson(pieces[0] ?? bytes) as T, parts: pieces.slice(1) };
  }

  async history(query: { recipe?: string; part?: string; limit: number }): Promise<History> {
    return decodeJson(await this.data("history", { ...query, figures: true })) as History;
  }

  private async greet(): Promise<void> {
    const session = await this.call<Session>("console.session");
    await this.subscribe(session);
    await this.readRecipes();
    await this.refresh();
    this.session = session;
    this.quiet = this.locked = false;
    await this.subscribe(session);
    this.emit("changed", null);
    this.emit("connected", null);
  }

  private subscribe(session: Session): Promise<unknown> {
    return this.call("subscribe", { events: [...ALWAYS, ...this.extra].filter((e) => session.events.includes(e)) });
  }

  private lose(): void {
    this.session = this.current = null;
    this.emit("changed", null);
    this.data("ping").catch((error: unknown) => {
      if (!(error instanceof TokenRefused) || this.locked || this.session) return;
      this.locked = true;
      this.emit("changed", null);
      this.emit("needs", "viewer");
    });
  }

  private async readRecipes(): Promise<void> {
    this.recipes = await this.call("recipes");
    this.emit("changed", null);
  }

  private async refresh(): Promise<void> {
    this.setStatus(await this.call("status"));
  }

  private setStatus(status: Status): void {
    const old = this.status;
    const same = old?.scans === status.scans && old.recipe === status.recipe && old.revision === status.revision;
    if (!same || status.state !== "ready") this.current = null;
    this.status = status;
    this.emit("changed", null);
  }

  private receive(event: { type: string }): void {
    const type = event.type as keyof Events;
    if (type === "status") this.setStatus(event as unknown as Status);
    if (type === "inspection") this.current = event as Inspection;
    if (type === "change") this.readRecipes().catch(() => undefined);
    this.emit(type, event as Events["inspection"]);
  }
}
