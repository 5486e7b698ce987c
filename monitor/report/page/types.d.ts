// What the page reads: the objects of the JSON output, and `Outline` from `outline.rs`.

type Value = null | boolean | number | bigint | string;

interface Outline {
  title: string;
  version: string;
  /** The page asks the daemon that served it, in place of holding a run. */
  live: boolean;
  generation: string | null;
  properties: Property[];
}

interface Property {
  name: string;
  description?: string;
  formula: string;
  /** The fields that hold a latitude and a longitude. */
  position?: [string, string];
  /** The fewest and the most partners that a counting property allows. */
  least?: number;
  most?: number;
  report_by: string[];
  /** Each record is a trace, so keys are only row numbers. */
  by_row: boolean;
}

interface Run {
  inputs: string[];
  checksums: { file: string; sha256: string | null }[];
  finished: string;
  verdicts: Verdict[];
  problems: Problem[];
  warnings: string[];
}

type Grade = "violated" | "accepted" | "gave_up" | "found" | "no_example" | "not_judged" | "doubtful" | "passed";

interface Verdict {
  property: string;
  verdict: "true" | "false" | "unknown";
  kind: "forall" | "exists" | "counting" | "model" | "statistical";
  traces?: number;
  events?: number;
  involved?: number;
  states?: number;
  transitions?: number;
  snapshot?: number;
  skipped_snapshots?: number;
  pending?: boolean;
  cleared?: number;
  grade: Grade;
  label: string;
  summary?: string;
  remarks: string[];
  tested?: string;
  coverage?: {
    conditions: { condition: string; held: boolean; failed: boolean }[];
    values: { value: string; filled: boolean; null_in?: number }[];
  };
  concerns?: Concern[];
  findings?: number;
  accepted?: number;
  evicted?: number;
  vacuous?: boolean;
  gave_up?: string;
  groups?: { key: Value[]; involved: number }[];
  partner_counts?: number[];
  advice?: string[];
  meetings?: { pairs: number; count: number; list: Meeting[] };
}

interface Meeting {
  who: Value[][];
  start: number;
  end: number;
  place: [number, number] | null;
  file: string;
  line: number;
}

interface Concern {
  kind: string;
  message: string;
  examples?: DoubtedRecord[];
}

interface DoubtedRecord {
  file: string;
  line: number;
  reason: string;
}

/** The answer of `v1/status`. */
interface DaemonStatus {
  generation: string;
  verdicts: Verdict[];
  problems: Problem[];
  id_suffixes: Record<string, string>;
  records: number;
  skipped: Record<string, number>;
  dropped_messages: number;
  reload_failure: string | null;
  trouble: string | null;
}

interface Problem {
  id: string;
  property: string;
  status: "open" | "acknowledged" | "resolved" | "regressed";
  severity: string;
  summary: string;
  findings: number;
  first_seen: number | null;
  last_seen: number | null;
  /** Each hour's start, and its findings. */
  trend: [number, number][];
  accepted: boolean;
  reason?: string;
  witnesses: Finding[];
}

type ChangeProblem = (id: string, action: "acknowledge" | "resolve") => Promise<Problem>;

interface Finding {
  property: string;
  kind: Verdict["kind"];
  step: number;
  time?: number;
  fields: string[];
  witness: Trace[];
  partners?: { found: number; bound: number; at_most: boolean };
  identifiers?: { name: string; value: Value }[];
  accepted?: boolean;
  id?: string;
  /** With evidence, a warning that no longer stands; without, the withdrawal of the finding with this id. */
  cleared?: boolean;
  model?: ModelWitness;
}

interface ModelWitness {
  name?: string;
  origin?: "learned" | "given" | "tracked";
  snapshot?: number;
  state?: StateView;
  expected?: string[];
  cited?: { from?: [number, string]; state: number; file: string; line: number }[];
  evidence?: Evidence;
  drawing?: Drawing;
}

interface Trace {
  variable: string;
  key: Value[];
  length: number;
  ended: boolean;
  step: number;
  arrived?: number;
  group?: Value[];
  steps: Step[];
}

interface Step {
  step: number;
  file: string | null;
  line: number | null;
  time?: number;
  values: Value[];
  shown?: Record<string, Value>;
}

/** What the list needs of a finding. The rest is fetched when it is opened. */
interface Entry {
  id?: string;
  number: number;
  title: string;
  detail: string;
  /** In lower case: all that the filter looks in. */
  haystack: string;
  /** Those of its traces under `report by`, each as `groupId` gives it. */
  groups: string[];
  time?: number;
  file?: string;
  line?: number;
  accepted: boolean;
  load: () => Promise<Finding>;
}

/** Where a source delivers what it reads. */
interface Sink {
  finding: (finding: Finding, load: Entry["load"]) => void;
  verdicts: (verdicts: Verdict[]) => void;
  problems: (problems: Problem[]) => void;
  /** Draws what has been delivered. `status` says what is under way or wrong. */
  flush: (status: string) => void;
  /** The daemon's status, or `null` when it does not give one. */
  daemon: (status: DaemonStatus | null) => void;
  /** All that has been delivered is out of date. */
  restart: () => void;
}

/** Why a model formula holds or fails. Each reason is followed by the deeper ones that it rests on. */
interface Evidence {
  state: number;
  holds: boolean;
  reasons: Reason[];
  states: Record<number, StateView>;
  dead_ends: number[];
}

interface StateView {
  name: string;
  values: [string, Value][];
  seen_at?: string;
}

interface Reason {
  depth: number;
  formula: string;
  state: number;
  holds: boolean;
  summary: string;
  strategy?: { rows: { agent: string; when: string; action: string }[]; abridged: boolean };
  cuts?: Move[];
  path?: { steps: Move[]; end: string | { loops: number } };
}

interface Move {
  source: number;
  target: number;
  event: string;
  choices: [string, string][];
  seen_at?: string;
}

interface Drawing {
  states: DrawnState[];
  edges: (Move & { mark: "strategy" | "path" | "cut" | null })[];
  groups: { agent: string; sees: string; states: number[]; total: number }[];
  omitted_states: number;
}

interface DrawnState extends StateView {
  id: number;
  initial: boolean;
  marked: boolean;
  omitted_edges: number;
}
