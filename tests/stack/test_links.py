"""From a packet log to a link model on a running edge, by the commands that a user types."""

from benchmarks.stack import until
from shaftwatch.inference.bundle import bundled_path
from tests.support import Sensor, noise


def test_a_link_model_from_the_cloud_runs_in_shadow_and_then_on_the_edge(stack, tmp_path):
    sensor, log = Sensor.register(stack, "by radio", stale_after_s=600), tmp_path / "log.csv"

    def link():
        sensor.publish(*(noise(seed=seed) for seed in range(5)))
        return sensor.health(5)["link"]

    assert until(lambda: link()["status"] == "good")
    stack.cli("model", "push", bundled_path("link-starter"), "--name", "hall")
    stack.cli("model", "assign", "hall", "by radio")
    stack.cli("link", "simulate", "--out", log, "--hours", 1, "--nodes", 6)
    trained = stack.cli("link", "train", log, "--remote", "--name", "hall", "--epochs", 1)
    assert trained["role"] == "candidate"
    assert trained["brier"] < trained["brier_base_rate"]
    int8 = trained["int8"]
    assert int8["int8_bytes"] < int8["float_bytes"] / 3
    assert abs(int8["int8_brier"] - int8["float_brier"]) < 0.005

    until(lambda: link() and stack.get("/models/hall/comparison")["agreed"])
    assert link()["model"] == "hall@1"
    stack.cli("model", "promote", "hall")
    stack.cli("link", "limits", "by radio", "--steps", 8)
    until(lambda: [link()[key] for key in ("model", "steps")] == ["hall@2", 8])
    assert "chance that it holds for 8 steps" in stack.run("device", "health", "by radio").stdout

    stack.api.patch(f"/devices/{sensor.did}", json={"stale_after_s": 0.001}).raise_for_status()
    health = sensor.health()
    assert (health["status"], health["link"]["status"]) == ("stale", "silent")
    assert stack.run("evaluate", bundled_path("link-starter"), log).returncode == 2
