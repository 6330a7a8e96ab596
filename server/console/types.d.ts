// The types that the modules' JSDoc comments name. Those of the API hold only the fields that the
// console reads; the .proto files describe them. 64-bit integers are strings.

declare const Bokeh: any;

interface JSON {
  rawJSON(text: string | undefined): unknown;
}

type Child = Node | string | number | false | null | undefined | Child[];
type Tone = "neutral" | "accent" | "good" | "warn" | "bad";
type Params = Record<string, string | undefined>;
type Route = { collection: string; page: string; params: Params };
type Context = import("./web/app/context.js").Context;
type Series = { version: Version; name: string; colour: string };
type Pairs = { series: Series; statistics: Statistics; relevant?: RelevantPairs };

/** What client/cli/commands/report.cc writes. */
type SavedReport = {
  collection: Collection;
  time: string;
  listed: { versions: Version[] };
  history: { moves: LabelMove[] };
  measured: ({ version: Version; diagnosis: Diagnosis; projection: Projection } & Omit<
    Pairs,
    "series"
  >)[];
  report?: EvaluationReport;
  why_no_comparison: string;
};

type Collection = {
  name: string;
  dimension: number;
  encoder: string;
  count: string;
  revision: string;
  live_version: number;
  live_spec: string;
  tenant_field: string;
};
type Baseline = {
  mean: number;
  stddev: number;
  max_z?: number;
  provisional: boolean;
  tenant_too_small: boolean;
};
type Version = {
  number: number;
  spec: string;
  labels: string[];
  loaded: boolean;
  output_dimension: number;
  create_time: string;
  report?: { rows: string; before: Baseline; after?: Baseline; warnings: string[] };
  plan?: {
    method: string;
    measured_recall: number;
    sampled_recall?: number;
    sampled_queries: string;
  };
};
type Job = {
  id: string;
  description: string;
  state: string;
  stage: string;
  progress: number;
  version: number;
  error: string;
  end_time: string;
  reported: boolean;
};

type StoredRecord = { id: string; text: string; payload?: Record<string, unknown> | null };
type Hit = StoredRecord & { cosine: number; z?: number; probability?: number };
type SearchResult = { hits: Hit[]; baseline: Baseline; out_of_reach: boolean };

type Diagnosis = {
  dimension: number;
  mean_vector_norm: number;
  average_norm: number;
  eigenvalues: number[];
  cumulative_explained_variance: number[];
  participation_ratio: number;
  rank: number;
  cause: string;
  reading: string;
};
type ProjectedRecord = { id: string; x: number; y: number; text: string; group: string };
type Projection = { records: ProjectedRecord[]; x_share: number; y_share: number };
type Drift = {
  drifted: boolean;
  p_value: number;
  effect: number;
  reference_count: string;
  new_count: string;
  examples: { id: string; text: string }[];
  time: string;
};

type Histogram = { low: number; high: number; counts: string[] };
type Sample = { pairs: string; exhaustive: boolean };
type Statistics = { baseline: Baseline; sample: Sample; histogram: Histogram; count: string };
type RelevantPairs = { histogram: Histogram; pairs: string; held_out: boolean };
type ConvertedThreshold = {
  cosine: number;
  share: number;
  chance_matches: number;
  out_of_reach: boolean;
  sample: Sample;
};
type ThresholdPoint = { z: number; precision?: number; recall: number; answered: number };
type ProbabilityCurve = {
  baseline: { kind: string };
  points: { z: number; probability: number; low: number; high: number }[];
  observed: { z: number; share: number }[];
  calibration_error?: number;
};

type Measure = { metric: string; k: number };
type SetSummary = { name: string; queries: number; measure: Measure };
type PairedDifference = {
  metric: string;
  mean: number;
  low: number;
  high: number;
  p_value: number;
};
type QueryChange = { query: string; text: string; before: number; after: number };
type VariantReport = {
  version: number;
  spec: string;
  collection: string;
  figures: Record<string, number>;
  differences: PairedDifference[];
  overlap: number;
  gained: QueryChange[];
  lost: QueryChange[];
};
type EvaluationReport = {
  set: SetSummary;
  measure: Measure;
  confidence: number;
  queries: number;
  pairs: number;
  held_out: boolean;
  stored_set: boolean;
  variants: VariantReport[];
  tuning?: { spec: string; reason: string };
};
type Evidence = {
  set: string;
  verdict: string;
  measure: Measure;
  before: number;
  after: number;
  difference: PairedDifference;
  max_loss: number;
  error: string;
};
type LabelMove = {
  label: string;
  version: number;
  previous_version: number;
  time: string;
  caller: string;
  rollback: boolean;
  forced: boolean;
  verdict: string;
  evidence: Evidence[];
  threshold_before?: { point?: ThresholdPoint };
  threshold_after?: { point?: ThresholdPoint };
};

type Experiment = {
  name: string;
  label: string;
  arms: { share: number }[];
  shadow: boolean;
  outcome: string;
  confidence: number;
  start_time: string;
  end_time?: string;
};
type Measurement = { value: number; difference?: { estimate: number; low: number; high: number } };
type ArmReport = {
  version: number;
  queries: string;
  latency_p50_ms: number;
  latency_p99_ms: number;
  empty: Measurement;
  clicks?: Measurement;
  rating?: Measurement;
  standing: string;
  overlap?: number;
  dropped: string;
  failed: string;
};
