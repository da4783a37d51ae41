"""One device or one file, as lines of plain text."""

from collections.abc import Mapping
from typing import Any

from shaftwatch.durations import spoken

Item = dict[str, Any]


def state_of(item: Item) -> str | None:
    state = item["state"]
    return f"{state['label']} {state['probability']:.0%}" if state else None


def ahead(step: Item) -> str:
    if step["scale"] == "trend":
        return f"{step['label']} +{spoken(step['ahead_s'])}"
    return f"{step['label']} +{step['ahead_s'] * 1000:.0f}ms"


def life_of(item: Item) -> str | None:
    life = item["remaining_life_s"]
    return life and f"{spoken(life['median'])} ({spoken(life['low'])} to {spoken(life['high'])})"


def level_of(item: Item) -> str | None:
    """The highest channel's RMS or, of a summary, the highest RMS velocity."""
    if levels := [channel["rms"] for channel in item["channels"]]:
        return f"{max(levels):.3g} {item['unit'] or ''}".strip()
    velocity = item["velocity_rms_mm_s"]
    return None if velocity is None else f"{velocity:.3g} mm/s"


def losses(frames: Item) -> str:
    counts = frames["refused"] | {k: frames.get(k) for k in ("missing", "duplicates", "ignored")}
    return ", ".join(f"{reason} {count}" for reason, count in counts.items() if count) or "none"


def describe_analysis(analysis: Item) -> str:
    return _lines({"File": analysis["file"], **_verdict(analysis)})


def describe_device(device: Item) -> str:
    models, frames = filter(None, (device["model"], device["trend_model"])), device["frames"]
    return _lines(
        {
            "Device": f"{device['name']} ({device['site']}/{device['line']})",
            "DID": device["did"],
            **_verdict(device),
            "State": state_of(device),
            **_outlook(device),
            "Link": device.get("link") and _link(device["link"]),
            "Measured": device["measured_at"],
            "Records": str(device["records"]),
            "Model": ", ".join(f"{m['name']}@{m['version']} ({m['hash'][:12]})" for m in models),
            "Refused": "\n".join([losses(frames), frames.get("last_refusal", "")]),
        }
    )


def describe_receipt(found: Item) -> str:
    models = filter(None, (found["model"], found["trend_model"]))
    return _lines(
        {
            "Verified": f"result {found['id']}, measured {found['measured_at']}",
            "Status": found["status"],
            "Fault": found["fault"],
            "Device": found["did"],
            "Attested": f"by the {found['attested_by']}",
            "Edge": f"{found['edge_did']}#{found['edge_key']}",
            "Model": "\n".join(f"{m['name']}@{m['version']} ({m['hash']})" for m in models),
            "Ledger": f"{found['origin']} at size {found['ledger_size']}, "
            f"under a checkpoint of size {found['checkpoint_size']}",
            "Witnesses": ", ".join(found["witnesses"]),
            "Notes": "\n".join(found["notes"]),
        }
    )


def describe_change(item: Item) -> str:
    """A replayed record at which the status or the fault changed."""
    reason = next(iter(item["evidence"]), "")
    place = f"{item['index']:>6} {spoken(item['time_s']):>8}"
    return f"{place}  {item['status']:<12} {item['fault'] or '-':<12} {reason}"


def describe_end(item: Item) -> str:
    return _lines({"Records": str(item["index"] + 1), **_verdict(item), **_outlook(item)})


def _outlook(item: Item) -> dict[str, str | None]:
    def steps(scale: str) -> str:
        own = (step for step in item["forecast"] if step["scale"] == scale)
        return ", ".join(f"{ahead(step)} {step['probability']:.0%}" for step in own)

    return {
        "Forecast": "\n".join(filter(None, map(steps, ("waveform", "trend")))),
        "Life left": life_of(item),
        "Failure": item["risk"] and _risk(item["risk"]),
    }


def _link(link: Item) -> str:
    forms = {
        "packet_error_rate": "{:.0%} lost",
        "delay_s": "{:.2g} s delay",
        "throughput_bps": "{:,.0f} bit/s",
        "utilisation": "{:.0%} busy",
        "energy_nj_per_bit": "{:.3g} nJ/bit",
        "rssi_dbm": "{:.0f} dBm",
    }
    metrics = [form.format(link[key]) for key, form in forms.items() if link[key] is not None]
    lines = [", ".join([link["status"], *metrics])]
    if link["probability"] is not None:
        lines.append(
            f"{link['probability']:.0%} chance that it holds for {link['steps']} steps of "
            f"{spoken(link['step_s'])}; confident of {link['holds_steps']}"
        )
    return "\n".join(filter(None, [*lines, link["advice"]]))


def _risk(risk: Item) -> str:
    cause = f" of {risk['fault']}" if risk["fault"] else ""
    text = f"{risk['probability']:.0%} chance{cause} within {spoken(risk['horizon_s'])} of running"
    features = ", ".join(f"{each['name']} {each['share']:.0%}" for each in risk["features"])
    moments = ", ".join(f"{spoken(each['ago_s'])} ago" for each in risk["moments"])
    return (
        text
        + f"\ndriven by {features}" * bool(features)
        + f"\nmost of all {moments}" * bool(moments)
    )


def _verdict(item: Item) -> dict[str, str | None]:
    velocity, zone, rpm = item["velocity_rms_mm_s"], item["iso_zone"], item["shaft_rpm"]
    in_zone = f", zone {zone}" if zone else ""
    return {
        "Status": item["status"],
        "Fault": item["fault"],
        "Evidence": "\n".join(item["evidence"]),
        "Advice": item["advice"],
        "RMS": level_of(item) if item["channels"] else None,
        "Velocity": None if velocity is None else f"{velocity:.3g} mm/s RMS{in_zone}",
        "Speed": None if rpm is None else f"{rpm:.0f} rpm, found in the signal",
    } | ({"Signals": "\n".join(map(_signal, item["signals"]))} if item.get("signals") else {})


def _signal(signal: Item) -> str:
    value = "unusable" if signal["value"] is None else f"{signal['value']:g} {signal['unit'] or ''}"
    text = f"{signal['name']} {value}".strip()
    text += "" if signal["baseline"] is None else f", usually {signal['baseline']:.4g}"
    return text + (f", {signal['share']:.0%} of the anomaly" if signal["share"] else "")


def _lines(fields: Mapping[str, str | None]) -> str:
    return "\n".join(
        f"{'' if number else name:<9} {line}"
        for name, value in fields.items()
        for number, line in enumerate((value or "-").splitlines())
    )
