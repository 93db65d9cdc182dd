// The shapes of what the server sends. SPEC.md has the messages, and viewer_data.py and review_data.py the rest.

type Move = [target: number, what: string];

type GameEvent =
  | { type: "deal"; seat: number; count: number }
  | { type: "ask"; seat: number; target: number; what: string; cards: string[] }
  | { type: "draw"; seat: number; card: string | null }
  | { type: "set"; seat: number; source: number; cards: string[] }
  | { type: "out"; seat: number }
  | { type: "forfeit"; seat: number; why: string }
  | { type: "told"; text: string; seat?: undefined };

interface TableMessage { table: string; game: string; players: number; names: string[]; move_ms: number | null }
interface Start { type: "start"; match: string; game: string; seat: number; names: string[]; move_ms: number | null; text?: string }
interface Scene { match: string; turn: number; seat: number; events: GameEvent[]; text?: string }
interface Turn extends Scene { type: "turn"; legal: Move[]; time_ms: number | null }
interface End { type: "end"; match: string; events: GameEvent[]; scores: number[]; places: number[]; reason: string; text?: string }
interface Presence { type: "presence"; name: string; connected: boolean; time_ms: number | null }
interface Refusal { type: "error"; code: string; message: string; fatal: boolean; match?: string; table?: string }
interface Listing {
  type: "listing";
  tables: TableMessage[];
  bots: { name: string; invitable: boolean }[];
  running: { match: string; table: string | null }[];
  idle?: string[];
}
type ServerMessage =
  | Start | Turn | End | Presence | Refusal | Listing
  | ({ type: "events" } & Scene)
  | ({ type: "table" } & TableMessage)
  | { type: "welcome"; session: string }
  | { type: "done" | "pong" };

/** The fields of `join`. */
interface Join { table: string; game?: string; players?: number; move_ms?: number; invite?: string[] }

/** What a browser remembers of a seat, so that a reload or another tab comes back to it. */
interface SavedSeat { name: string; token?: string; join: Join; session?: string; match?: string; names?: string[]; over?: boolean; tab?: string }

/** play_routes.py's `setup`. */
interface Offer {
  house: Record<string, string>;
  game: string;
  move_ms: number;
  only_play: boolean;
  against: string[];
  table: string | null;
  name: string | null;
  friends: boolean;
  shared_at: string | null;
  port: number;
  pages_port: number;
  tls: boolean;
}

/** The table after the deal or a move, as every view has it. Arrays go by seat. */
interface Step {
  events: GameEvent[];
  counts: number[];
  scores: number[];
  sets: string[];
  pond: number;
  seat: number | null;
  says: Record<number, string>;
  out: number[];
  forfeited: number[];
}
/** What one view adds to a step. A hand is its cards with spaces between, or null if it is hidden. */
interface Frame { hands: (string | null)[]; words: string[]; text?: string }
interface Story {
  names: string[];
  /** Its game has no card table, so its steps are empty, and a seat's frames have `text` and no `hands`. */
  text?: boolean;
  bonus: number;
  steps: Step[];
  views: Record<string, Frame[]>;
  state?: "running" | "storing" | "stored";
  notes?: Mark[];
  result?: string;
  winners?: number[];
}

interface Mark { move: number; seat: number; kind: "lucky" | "unlucky" | "costly" | "note"; text: string }
interface Review { lines: { seat: number; points: [move: number, percent: number][] }[]; marks: Mark[] }
