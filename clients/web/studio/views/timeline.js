/** What a finished `track` job found: each person's figures and timeline. */

import { send } from "../api.js";
import { h } from "../dom.js";
import { link } from "../route.js";
import { save } from "../transfers.js";
import { button, card, hint, row } from "../widgets.js";

/**
 * @import { Job } from "../api.js"
 *
 * @typedef {{person: number, summary: Record<string, number | null>, timeline_svg: string}} Person
 * @typedef {{video: {width: number, height: number, fps: number, duration_s: number},
 *   doubts: string[], people: Person[]}} Details
 */

const FILES = [
  ["Frames", "results.csv"],
  ["Summary", "summary.csv"],
  ["Events", "events.csv"],
  ["Report", "report.html"],
];

/** @type {[string, string, Intl.NumberFormatOptions][]} */
const FIGURES = [
  ["in_view_share", "in view", { style: "percent" }],
  ["quality", "quality", { maximumFractionDigits: 2 }],
  ["blinks_per_min", "blinks a minute", { maximumFractionDigits: 1 }],
  ["smile_share", "smiling", { style: "percent" }],
  ["talk_share", "talking", { style: "percent" }],
  ["look_away_share", "looking away", { style: "percent" }],
  ["nods", "nods", {}],
  ["shakes", "shakes", {}],
];

/** @type {import("../route.js").View} */
export async function timelineView({ job: id = "" }) {
  /** @type {[Job, Details]} */
  const [job, { video, doubts, people }] = await Promise.all([
    send("GET", ["jobs", id]),
    send("GET", ["jobs", id, "results.json"]),
  ]);
  const name = job.dataset ?? job.name ?? "";
  const facts = [
    `${video.duration_s.toFixed(1)} s`,
    `${video.width} × ${video.height}`,
    `${video.fps} frames a second`,
    `model ${job.model}`,
    job.expires_at && `kept until ${new Date(job.expires_at).toLocaleString()}`,
  ];
  const downloads = FILES.map(([label, file]) =>
    button(label, () => save(name, ["jobs", id, file], { suffix: file })),
  );
  return h(
    "div",
    { class: "stack" },
    card(
      name,
      hint(facts.filter(Boolean).join(" · ")),
      doubts.length > 0 && h("p", { role: "note" }, `Doubtful: ${doubts.join("; ")}.`),
      row(...downloads, h("a", { class: "button", href: link("library") }, "Back to the library")),
    ),
    ...people.map(personCard),
  );
}

/** @param {Person} person */
function personCard({ person, summary, timeline_svg }) {
  const figures = FIGURES.map(
    ([name, label, form]) => `${label} ${summary[name]?.toLocaleString([], form) ?? "not seen"}`,
  );
  const src = `data:image/svg+xml,${encodeURIComponent(timeline_svg)}`;
  return card(
    `Person ${person}`,
    hint(figures.join(" · ")),
    h("img", { class: "timeline", src, alt: `The timeline of person ${person}` }),
  );
}
