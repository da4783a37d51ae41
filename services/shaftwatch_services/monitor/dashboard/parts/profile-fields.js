// The fields of a profile, for registering a device, changing one and analysing a file.

import { use } from "../core/live.js";
import { field, group, numberField } from "./forms.js";
import { modelNames, reference } from "./models.js";

const listed = (numbers) => numbers?.join(", ");

export function machineFields(profile = {}) {
  return [
    numberField("rpm", "Speed, rpm", {
      value: profile.rpm,
      hint: "With the bearing, it lets faults be named.",
    }),
    field("bearing", "Bearing", {
      value: profile.bearing,
      hint: "As 6205, or dimensions as 9x7.94x39.04.",
    }),
    field("iso_group", "ISO 10816-3 group", {
      value: profile.iso_group,
      options: [
        ["", "None"],
        [1, "1: over 300 kW"],
        [2, "2: 15 to 300 kW"],
      ],
    }),
    field("support", "Support", {
      value: profile.support,
      options: [
        ["", "Not known"],
        ["rigid", "Rigid"],
        ["flexible", "Flexible"],
      ],
    }),
  ];
}

export function expertFields(profile = {}) {
  return [
    field("fault_orders", "Fault orders", {
      value: listed(profile.fault_orders),
      hint: "BPFO, BPFI, BSF, FTF. They take the place of the bearing's.",
    }),
    field("velocity_limits_mm_s", "Own limits, mm/s", {
      value: listed(profile.velocity_limits_mm_s),
      hint: "A/B, B/C, C/D. They take the place of ISO's.",
    }),
    numberField("teeth", "Gear teeth", { value: profile.teeth, step: 1 }),
    field("sensitivity", "Sensitivity", {
      value: profile.sensitivity,
      hint: "For volts or counts, as 100 mV/g.",
    }),
    field("channel", "Channels", {
      value: profile.channel,
      hint: "By name or index, as x,y. Empty means all.",
    }),
  ];
}

export function identityFields(profile = {}) {
  const text = (name, label, more) =>
    field(name, label, { value: profile[name], maxlength: 64, ...more });
  return [
    text("name", "Name", { required: true, placeholder: "pump-01" }),
    text("site", "Site", { placeholder: "default" }),
    text("line", "Line", { placeholder: "default" }),
  ];
}

export function monitoringGroup(profile = {}) {
  const versions = use("/models", { everyS: 30 }).data?.items ?? [];
  const names = [...modelNames(versions), ...versions.map(reference)];
  function model(name, label, none) {
    const known = new Set([...names, profile[name]].filter(Boolean));
    return field(name, label, {
      value: profile[name],
      options: [["", none], ...[...known].map((each) => [each, each])],
    });
  }
  return group(
    "Monitoring",
    model("model", "Waveform model", "None"),
    model("trend_model", "Trend model", "The bundled one"),
    model("link_model", "Link model", "The bundled one"),
    numberField("stale_after_s", "Stale after, s", {
      value: profile.stale_after_s,
      hint: "Raise it for a sensor that sends rare bursts.",
    }),
    numberField("learning_days", "Learning, days", {
      value: profile.learning_days,
      hint: "How long the baseline goes on learning.",
    }),
  );
}
