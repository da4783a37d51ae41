"""Other vendors' payloads through a real stack: what is accounted for, and what is diagnosed.

python -m benchmarks.sensors DATA [--sparkplug-python VENV/bin/python]
"""

import argparse
import csv
import json
import random
import subprocess
import tempfile
import time
from collections import Counter, defaultdict
from pathlib import Path
from typing import Any

import numpy as np
from paho.mqtt.publish import multiple

from benchmarks.stack import Stack, until
from shaftwatch.mapping.assembly import Shelf
from shaftwatch.mapping.files import read_mapping
from shaftwatch.mapping.outcome import Message
from shaftwatch.mapping.translator import Progress, Translator

Json = dict[str, Any]
COMPARED = ("fault", "velocity_rms_mm_s", "iso_zone", "shaft_rpm")
MACHINE = {"bearing": "6205", "iso_group": 2, "support": "rigid"}
CHUNK_BYTES = 32_000


def add(stack: Stack, name: str, mapping: Json, wait: bool = True, **profile: object) -> Json:
    body = {"profile": {"name": name, **profile}, "mapping": mapping}
    return stack.api.post("/sensors", json=body, params={"wait": wait}).raise_for_status().json()


def example(name: str) -> Json:
    return read_mapping(name).model_dump(mode="json")


def mosquitto_pub(access: Json, topic: str, payload: bytes) -> None:
    login = ["-p", str(access["port"]), "-u", access["username"], "-P", access["password"]]
    command = ["mosquitto_pub", "-h", "127.0.0.1", *login, "-q", "1", "-t", topic, "-s"]
    subprocess.run(command, input=payload, check=True)


def field_rows(folder: Path) -> dict[str, list[Json]]:
    rows = [row for file in folder.glob("*.csv") for row in csv.DictReader(file.open())]
    by_sensor = defaultdict(list)
    for row in sorted(rows, key=lambda row: int(row["Timestamp"])):
        by_sensor[row["SensorID"]].append(row)
    return dict(sorted(by_sensor.items()))


def field_clocks(sensors: dict[str, list[Json]]) -> None:
    """With no server, so that each row arrives at the time that the plant's gateway recorded."""
    print("| Sensor | Rows | Summaries | Missing | Wrong clock | Its error, s | Dated off by, s |")
    for name, rows in sensors.items():
        mapping = read_mapping("summaries").for_sensor(name)
        translator, errors, off, missing = Translator(mapping, Progress(), Shelf()), [], [], 0
        for row in rows:
            arrived_s = int(row["Timestamp"]) / 1000
            outcome = translator.take(
                Message(mapping.topic[0], json.dumps(row).encode(), arrived_s)
            )
            missing += outcome.missing
            errors += [made.clock_error_s for made in outcome.measurements if made.clock_error_s]
            off += [abs(made.measured_s - arrived_s) for made in outcome.measurements]
        print(
            f"| {name} | {len(rows)} | {len(off)} | {missing} | {len(errors)} "
            f"| {min(errors):.0f} to {max(errors):.0f} | {max(off):.0f} |"
        )


def field_replay(stack: Stack, sensors: dict[str, list[Json]]) -> None:
    """Years later, only the gateway's time can keep the rows' spacing."""
    mapping = example("summaries") | {"time": "Timestamp", "time_unit": "ms", "max_delay_s": 1e9}
    print("| Sensor | Rows | Results | Refused, repeated or ignored | Statuses |")
    for name, rows in sensors.items():
        access = add(stack, name, mapping)
        login = {"username": access["username"], "password": access["password"]}
        messages = [(access["topics"][0], json.dumps(row), 1, False) for row in rows]
        multiple(messages, "127.0.0.1", access["port"], auth=login)  # type: ignore[arg-type]

        def accounted(name: str = name, rows: int = len(rows)) -> tuple[int, int] | None:
            device = stack.get(f"/devices/{name}")
            counts = device["frames"]
            unused = (
                sum(counts["refused"].values()) + counts["duplicates"] + counts.get("ignored", 0)
            )
            return (device["records"], unused) if device["records"] + unused >= rows else None

        results, unused = until(accounted, 300)
        statuses, page = Counter[str](), {"next": None}
        while not statuses or page["next"]:
            cursor = {"cursor": page["next"]} if page["next"] else {}
            page = stack.get(f"/devices/{name}/history", limit=1000, **cursor)
            statuses.update(item["status"] for item in page["items"])
        print(f"| {name} | {len(rows)} | {results} | {unused} | {dict(statuses)} |")


def send(way: str, access: Json, samples: np.ndarray, rate_hz: float, python: str) -> None:
    if way == "node-red":
        body = {"timestamp": time.time() * 1000, "sampleRate": rate_hz, "unit": "g"}
        payload = json.dumps(body | {"samples": samples.tolist()}).encode()
        mosquitto_pub(access, access["topics"][0], payload)
    elif way == "chunked-binary":
        data = samples.astype("<f4").tobytes()
        chunks = [data[start : start + CHUNK_BYTES] for start in range(0, len(data), CHUNK_BYTES)]
        done, chunk_topic = access["topics"]
        for index, chunk in random.Random(0).sample(list(enumerate(chunks[::-1])), len(chunks)):
            mosquitto_pub(access, chunk_topic.replace("+", "7", 1).replace("+", str(index)), chunk)
        stat = {"CHUNK_COUNT": len(chunks), "CALIBRATED_SAMPLINGRATE": rate_hz}
        stat["MEASUREMENT_START_UNIXTIME"] = time.time()
        mosquitto_pub(access, done.replace("+", "7"), json.dumps({"STAT": stat}).encode())
    else:
        given = json.dumps({"access": access, "rate_hz": rate_hz, "samples": samples.tolist()})
        node = Path(__file__).with_name("sparkplug_node.py")
        subprocess.run([python, "-I", node], input=given.encode(), check=True)


def diagnoses(stack: Stack, folder: Path, python: str) -> None:
    mappings = {way: example(way) for way in ("node-red", "chunked-binary", "sparkplug")}
    mappings["chunked-binary"]["waveform"] |= {"channels": ["x"], "encoding": "float32", "scale": 1}
    ways, same, faults = list(mappings)[: 3 if python else 2], defaultdict(Counter), Counter[str]()
    rows = list(csv.DictReader((folder / "manifest.csv").open()))
    for number, row in enumerate(rows):
        rate_hz, machine = float(row["sample_rate"]), MACHINE | {"rpm": float(row["rpm"])}
        with (folder / row["file"]).open("rb") as file:
            form = machine | {"rate": rate_hz, "unit": "g"}
            expected = stack.api.post("/analyze", data=form, files={"file": file}).json()
        faults[expected["fault"]] += 1
        names = {way: f"{way}-{number}" for way in ways}
        added = {w: add(stack, names[w], mappings[w], w == ways[-1], **machine) for w in ways}
        for way in ways:
            send(way, added[way], np.load(folder / row["file"]).ravel(), rate_hz, python)
            health = stack.health(names[way])
            same[way].update(key for key in COMPARED if health[key] == expected[key])
            same[way]["rms"] += health["channels"][0]["rms"] == expected["rms"]
    print(f"{len(rows)} files, which `analyze` calls {dict(faults)}. The same over MQTT:")
    for way, counts in same.items():
        print(f"  {way}: {dict(counts)}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="holds field_summaries/ and cwru_12k/")
    parser.add_argument("--sparkplug-python", default="", help="one that has pysparkplug")
    options = parser.parse_args()
    sensors = field_rows(options.data / "field_summaries")
    field_clocks(sensors)
    with tempfile.TemporaryDirectory() as folder, Stack(Path(folder)) as stack:
        field_replay(stack.up(), sensors)
        diagnoses(stack, options.data / "cwru_12k", options.sparkplug_python)


if __name__ == "__main__":
    main()
