// What the page reads of a statistical property. These add to the interfaces in `types.d.ts`.

interface Verdict {
  samples?: number;
  decided_at?: number;
  left_out?: number;
  compared?: number;
  observed?: string;
  secret?: string;
  level?: number;
  classes?: Distribution[];
  leaks?: Leak[];
  evidence?: { samples: number; evidence: number }[];
}

interface Finding {
  leak?: Leak;
}

interface Leak {
  observed: string;
  secret: string;
  samples: number;
  stratum: string | null;
  headline: string;
  sentences: string[];
  classes: Distribution[];
}

interface Distribution {
  class: string;
  samples: number;
  quantiles: Record<string, number> | null;
  histogram: { from: number; to: number; count: number }[];
  values: { value: string; count: number }[];
}
