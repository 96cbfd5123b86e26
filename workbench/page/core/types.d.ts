// What the server sends and takes. Offsets count code points.

export type Span = [start: number, end: number];

/** `answers_for` is the revision that a reply's answers were computed under. */
export type Answered = { answers_for: number | null };

export type Word = {
  start: number;
  end: number;
  evidence: number;
  entry: string | null;
  ignored: boolean;
};

export type Text = {
  id: number;
  text: string;
  labels: string[] | null;
  /** Whether `text` is only the beginning of a longer one. */
  cut: boolean;
  drawn: boolean;
  answer: string[] | null;
  confidence: number | null;
  doubt: number | null;
  probabilities: { class: string; probability: number }[];
  unfamiliar: boolean;
  rule: string | null;
  disagrees: boolean;
  was: string[] | null;
  words: Word[];
  spans?: Span[];
};

export type Texts = Answered & { total: number; offset: number; texts: Text[] };
export type OneText = Answered & { text: Text };

export type Class = {
  name: string;
  description: string;
  other: boolean;
  labelled: number;
  answers: number;
  entries: number;
  warning: string | null;
};

export type Change = {
  flipped: number;
  fixed: number;
  broke: number;
  moves: { from: string[]; to: string[]; count: number }[];
};
export type Effect = Change & { since: number; revision: number };
export type Preview = Answered & Change & { texts: Text[] };

export type State = {
  tick: number;
  revision: number;
  run: string;
  data: string;
  multi_label: boolean;
  texts: number;
  labelled: number;
  encoding: { done: number; total: number };
  sample: number;
  model: Answered & {
    status: "waiting" | "fitting" | "settling" | "ready" | "failed";
    message: string | null;
    serial: number;
  };
  classes: Class[];
  effect: Effect | null;
  can_undo: boolean;
  can_redo: boolean;
  publishing: {
    status: "idle" | "running" | "published" | "refused" | "failed";
    revision: number | null;
    version: number | null;
    message: string | null;
    serve: string | null;
  };
};

export type Search = {
  q?: string;
  by?: string;
  like?: number;
  entry?: string;
  answer?: string;
  label?: string;
  only?: string;
  sort?: string;
};

export type Edit =
  | { kind: "label"; ids: number[]; labels: string[] | null; drawn?: boolean }
  | { kind: "label_search"; search: Search; labels: string[]; expect: number; overwrite: boolean }
  | { kind: "add_class" | "describe_class"; name: string; description: string }
  | { kind: "rename_class"; name: string; to: string; merge?: boolean }
  | { kind: "remove_class"; name: string }
  | {
      kind: "set_entry";
      phrase: string;
      class: string | null;
      weight?: number;
      always?: boolean;
      ignored?: boolean;
    }
  | { kind: "remove_entry"; phrase: string }
  | { kind: "undo" | "redo"; revision?: number }
  | { kind: "return"; revision: number };

export type Entry = {
  phrase: string;
  class: string | null;
  weight: number;
  always: boolean;
  ignored: boolean;
  pattern: boolean;
  matches: number;
  labelled: number;
  right: number;
  trust: number | null;
};
export type Entries = Answered & { total: number; entries: Entry[] };

export type Matches = {
  matches: number;
  of: number;
  labelled: number;
  right: number;
  precision: number | null;
  labels: { class: string; count: number }[];
  listed: Entry | null;
  texts: Text[];
};

export type Queue<Item> = { items: Item[]; empty: string | null };
export type SuggestedText = { text: Text; reason: string; suggested?: string[] };
export type SuggestedWord = {
  phrase: string;
  class: string | null;
  action: "add" | "remove" | "ignore" | "move";
  reason: string;
  edit: Edit;
};
export type Suggestions = Answered & {
  texts: Queue<SuggestedText>;
  labels: Queue<SuggestedText>;
  words: Queue<SuggestedWord>;
};

export type Interval = { value: number; low: number; high: number };
export type Point = Interval & { revision: number; labelled: number; drawn: number };
export type Quality = Answered & {
  drawn: number;
  measure: string;
  now: Interval | null;
  message: string;
  curve: Point[];
};

export type Logged = {
  revision: number;
  at: string;
  kind: string;
  summary: string;
  undone: boolean;
  effect: Effect | null;
  published: number | null;
};
export type History = { total: number; edits: Logged[] };

export type Export = { revision: number; folder: string; files: string[]; command: string };

/** The one text that is open, and so the one that keys act on. */
export type Focus = {
  text: Text;
  /** Drawn at random. Its answer stays hidden, so that it cannot sway the label. */
  drawn?: boolean;
  reason?: string;
  /** Another text is about to take its place, so it takes no label. */
  leaving?: boolean;
  move: (step: 1 | -1) => void;
  afterLabel: () => void;
};
