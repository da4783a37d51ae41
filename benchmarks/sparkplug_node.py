"""Publishes one waveform as a Sparkplug B device, with pysparkplug.

It runs in an environment of its own, since pysparkplug needs paho-mqtt below 2. Standard input is
JSON: the `access` that adding the sensor gave, `rate_hz` and `samples`.
"""

import json
import sys
import time

import pysparkplug as psp


def metric(name, datatype, value, alias):  # type: ignore[no-untyped-def]
    return psp.Metric(psp.get_current_timestamp(), name, datatype, value=value, alias=alias)


def main() -> None:
    given = json.load(sys.stdin)
    access = given["access"]
    _, group, _, node_id, device_id = access["topics"][0].split("/")
    client = psp.Client(username=access["username"], password=access["password"])
    node = psp.EdgeNode(group, node_id, [], client)
    born = [
        metric("Vibration/Waveform", psp.DataType.FLOAT_ARRAY, None, 1),
        metric("Vibration/SampleRate", psp.DataType.DOUBLE, given["rate_hz"], 2),
    ]
    node.register(psp.Device(device_id, born))
    node.connect("127.0.0.1", port=access["port"])
    time.sleep(0.5)
    # By its alias alone, with neither name nor type. `update_device` would send both.
    waveform = metric(None, psp.DataType.FLOAT_ARRAY, given["samples"], 1)
    topic = psp.Topic.from_str(access["topics"][0])
    data = psp.DData(psp.get_current_timestamp(), 2, (waveform,))
    client.publish(psp.Message(topic, data, psp.QoS.AT_MOST_ONCE, retain=False))
    time.sleep(0.5)
    node.disconnect()


if __name__ == "__main__":
    main()
