// What the daemon sends. See docs/protocol.md.

export type Vec3 = [number, number, number];
export type Role = "viewer" | "operator" | "engineer";
export type Verdict = "pass" | "rework" | "scrap" | "invalid";

export interface Pose {
  rotation: Vec3;
  translation: Vec3;
}

export interface Fault {
  name: string;
  code: number;
  stops: boolean;
  latched: boolean;
  detail: string;
}

export interface CameraStatus {
  online: boolean;
  size: [number, number];
  frames_per_s: number;
  exposure_us: number | null;
}

export interface Status {
  state: "stopped" | "ready" | "busy" | "fault";
  station: string;
  version: string;
  motion: "sweep" | "conveyor" | null;
  simulated: boolean;
  laser: "off" | "on" | "unconfirmed";
  servo_us: number | null;
  recipe: string | null;
  revision: number | null;
  scans: number;
  faults: Fault[];
  cameras: Record<string, CameraStatus>;
}

export interface Session {
  role: Role;
  servo_us: [number, number] | null;
  open_ended: boolean;
  simulated_parts: string[];
  dictionaries: string[];
  events: string[];
}

export interface Measurement {
  value: number | null;
  uncertainty: number | null;
  unit: string;
  verdict: Verdict;
  nominal: number;
  lower: number;
  upper: number;
  tool: string;
  features: string[];
  reason?: string;
}

// Of one measurement over many parts.
export interface Figures {
  unit: string;
  count: number;
  lower: number;
  upper: number;
  one_sided: boolean;
  mean: number | null;
  sigma: number | null;
  short_sigma: number | null;
  cpk: number | null;
  ppk: number | null;
}

export interface History {
  inspections: Inspection[];
  figures: Record<string, Figures>;
}

export interface Defect {
  kind: string;
  position: Vec3;
  height: number;
}

export interface Feature {
  fit: string;
  centre: Vec3 | null;
  direction?: Vec3;
  radius?: number;
  length?: number;
  points?: number;
  rms?: number;
  reason?: string;
  defects?: Defect[];
}

// What a recipe makes of a scan.
export interface Judgement {
  type: "inspection";
  recipe: string;
  verdict: Verdict;
  reason?: string;
  looks_like?: string;
  location?: Pose;
  measurements: Record<string, Measurement & { defects?: Defect[] }>;
  features?: Record<string, Feature>;
}

export interface Inspection extends Judgement {
  id: number;
  time: string;
  part: string;
  revision: number;
  master?: boolean;
}

export interface ScanSummary {
  type: "scan";
  reason: string | null;
}

export interface Recipe {
  name: string;
  text: string;
}

export interface Profile {
  scan?: number;
  points: number[];
  inflections: { position: Vec3; kind: string }[];
}

export interface CameraFindings {
  name: string;
  clipped?: number;
  sharpness?: number;
  stripe?: {
    chains: number[][];
    inflections: { x: number; y: number; kind: string }[];
    width_px: number;
    saturated: number;
  } | null;
  markers?: { id: number; corners: number[] }[];
}

export interface CalibrationReport {
  method: string;
  fit: boolean;
  rms_px: number | null;
  expected_error_mm: number | null;
  baseline_mm?: number;
  backlash_us?: number | null;
  jitter_deg?: number;
  measured_mm?: number;
  residual_mm?: number | null;
  problems: string[];
  advice: string[];
  text?: string;
}

export interface CalibrationStatus {
  stage: string;
  instruction: string;
  waiting: boolean;
  note: string;
  views: number;
  cameras: Record<string, { sees_board: boolean; views: number; uncovered: string[]; corners: number[] }>;
  reports: CalibrationReport[];
}

export interface JointReading {
  position: number | null;
  uncertainty: number | null;
  unit: string;
  confidence: "none" | "low" | "medium" | "high";
  reason?: string;
}

export interface JointState {
  time_s?: number | null;
  rms_px?: number;
  sightings?: number;
  joints: Record<string, JointReading>;
}

export interface RobotLink {
  name: string;
  parent: string | null;
  origin: Pose;
  motion: { joint: string; kind: "turn" | "slide"; axis: Vec3; multiplier: number; offset: number } | null;
  visuals: { shape: string; size: Vec3; origin: Pose }[];
}

export interface RobotModel {
  name: string;
  dictionary: string;
  joints: { name: string; unit: string; lower: number; upper: number; continuous: boolean }[];
  links: RobotLink[];
  markers: { link: string; size: number; origin: Pose; cells: string[] }[];
}

export interface Events {
  status: Status;
  inspection: Inspection;
  scan: ScanSummary;
  change: { kind: string };
  progress: { fraction: number | null };
  points: Profile;
  calibration_status: CalibrationStatus;
  joint_state: JointState;
}
