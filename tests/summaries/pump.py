"""A simulated pump with a sensor that sends a summary every quarter of an hour."""

import math

import numpy as np

from shaftwatch.condition.memory import Memory
from shaftwatch.condition.nameplate import Nameplate
from shaftwatch.summaries.assessment import assess_summary
from shaftwatch.summaries.summary import Signal, Summary

STEP_S, DAY = 900, 96
UNITS = {"velocity": "mm/s", "rms": "g", "temperature": "°C", "current": "A", "flow": "l/min"}


class Pump:
    """Its heat follows the load with a lag, and the air's follows the day."""

    def __init__(self, learning_days=2, seed=0, **nameplate):
        self.memory, self.nameplate = Memory(), Nameplate(**nameplate)
        self.learning_days, self.rng = learning_days, np.random.default_rng(seed)
        self.time_s, self.heat_k = 0.0, 0.0

    def values(self, load=1.0):
        self.heat_k += (30 * load - self.heat_k) / 4
        air_c = 20 + 4 * math.sin(2 * math.pi * self.time_s / (DAY * STEP_S))
        noise = self.rng.normal(1, [0.04, 0.04, 0.005, 0.01, 0.01])
        means = [0.08 + 1.2 * load, 0.004 + 0.3 * load, air_c + self.heat_k, 20 * load, 90 * load]
        return dict(zip(UNITS, (means * noise).tolist(), strict=True))

    def send(self, values, units=UNITS, rpm=None, step_s=STEP_S):
        signals = [Signal(name, value, units.get(name)) for name, value in values.items()]
        return self.send_signals(*signals, rpm=rpm, step_s=step_s)

    def send_signals(self, *signals, rpm=None, step_s=STEP_S):
        self.time_s += step_s
        return assess_summary(
            Summary(signals), self.nameplate, self.memory, self.time_s, self.learning_days, rpm
        )

    def run(self, count, load=1.0, rpm=None, **changes):
        """Each change is a function of the signal's healthy value, or None to leave it out."""
        results = []
        for _ in range(count):
            values = self.values(load)
            for name, change in changes.items():
                healthy = values.pop(name)
                values |= {name: change(healthy)} if change else {}
            results.append(self.send(values, rpm=rpm))
        return results


def times(factor):
    return lambda value: factor * value


def statuses(results):
    return {each.status for each in results}


def reading(result, name):
    return next(each for each in result.signals if each.name == name)
