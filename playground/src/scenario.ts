/** What the user has typed and chosen. engine/src/scenario.rs has the same types, and says what each field means. */

import * as v from "valibot";

export const PATCH_TYPES = ["strategic", "merge", "json"] as const;
export const STAGES = ["sent", "merged", "defaulted", "admitted", "stored"] as const;
export const MOST_REPLICAS = 2 ** 31 - 1;

const text = v.optional(v.string(), "");
const count = v.pipe(v.number(), v.integer(), v.minValue(0), v.maxValue(MOST_REPLICAS));

export const Write = v.object({
  way: v.optional(v.picklist(["patch", "apply", "server-side", "replace", "scale", "create"]), "apply"),
  target: text,
  manifest: text,
  lastApplied: v.nullish(v.string(), () => null),
  manager: text,
  force: v.optional(v.boolean(), false),
  patchType: v.optional(v.picklist(PATCH_TYPES), "strategic"),
  strategic: text,
  merge: v.nullish(v.string(), () => null),
  json: text,
  replicas: v.optional(count, 3),
});

export const Scenario = v.object({
  release: text,
  live: Write,
  writes: v.pipe(v.array(Write), v.minLength(1)),
  /** The index of the write that the page shows. Without one, it is the last. */
  shown: v.optional(count),
  stage: v.optional(v.picklist(STAGES), "stored"),
});

export const Lesson = v.object({
  ...Scenario.entries,
  id: v.string(),
  title: v.string(),
  text: v.string(),
  expect: v.array(v.array(v.union([v.literal("refused"), v.array(v.string())]))),
});

export type Write = v.InferOutput<typeof Write>;
export type Scenario = v.InferOutput<typeof Scenario>;
export type Lesson = v.InferOutput<typeof Lesson>;
export type Way = Write["way"];
export type PatchType = Write["patchType"];
export type StageName = Scenario["stage"];

export function shownIndex({ shown, writes }: Scenario): number {
  return Math.min(shown ?? Infinity, writes.length - 1);
}

export function shownWrite(scenario: Scenario): Write {
  return scenario.writes[shownIndex(scenario)] ?? v.parse(Write, {});
}

/** The latest manifest up to the shown write, or else the live object's last document. */
function latestManifest(scenario: Scenario): string {
  const latest = scenario.writes.slice(0, shownIndex(scenario) + 1).findLast((write) => write.manifest !== "");
  return latest?.manifest ?? scenario.live.manifest.split(/^---.*\n/m).findLast((text) => text.trim() !== "") ?? "";
}

/** The write in another way. If it has no text for that yet, it gets something to start from. */
export function inWay(write: Write, way: Way, scenario: Scenario): Write {
  if (way === "scale") return { ...write, way };
  if (way !== "patch") return { ...write, way, manifest: write.manifest || latestManifest(scenario) };
  if (write.strategic || write.merge || write.json) return { ...write, way };
  const json = "- op: add\n  path: /metadata/labels\n  value: {team: shop}\n";
  return { ...write, way, strategic: "metadata:\n  labels:\n    team: shop\n", json };
}

/** The scenario with a write after the shown one, which it then shows. */
export function withNewWrite(scenario: Scenario): Scenario {
  const shown = shownIndex(scenario) + 1;
  const { way, manager, target } = shownWrite(scenario);
  const write = inWay(v.parse(Write, { manager, target }), way, scenario);
  return { ...scenario, shown, writes: scenario.writes.toSpliced(shown, 0, write) };
}

/** The scenario as the engine takes it: it tells of the last write. */
export function question(scenario: Scenario): string {
  const { release, live, writes } = scenario;
  return JSON.stringify({ release, live, writes: writes.slice(0, shownIndex(scenario) + 1) });
}

/** Whether any text may hold a Secret. It goes by the words, since the text may not parse or may not be shown. */
export function mayHoldSecret({ live, writes }: Scenario): boolean {
  const texts = [live, ...writes].flatMap((one) => [one.manifest, one.lastApplied, one.strategic, one.merge, one.json]);
  return texts.some((one) => /\b(Secret|SecretList|stringData)\b/.test(one ?? ""));
}
