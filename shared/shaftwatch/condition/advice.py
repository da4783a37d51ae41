"""What to do about a status and a fault."""

from shaftwatch.condition.states import Fault, Status

_URGENCY: dict[Status, str] = {
    "critical": "Have the machine inspected now, and stop it as soon as you safely can.",
    "warning": "Plan the work for the next stop, and measure more often until then.",
    "watch": "No need to stop; follow the trend.",
}
_BEARING = "Check the lubrication, and have a spare bearing ready."
_REMEDIES: dict[Fault | None, str] = {
    "outer_race": f"{_BEARING} When it is replaced, check the housing's fit and the load.",
    "inner_race": f"{_BEARING} When it is replaced, check the shaft's fit.",
    "ball": f"{_BEARING} Look for debris in the lubricant.",
    "cage": f"{_BEARING} A cage can break with little further notice.",
    "unbalance": "Look for deposits, wear or a lost weight on the rotor, then balance it.",
    "misalignment": "Inspect the coupling, check for soft foot, and align the shafts.",
    "looseness": "Check the hold-down bolts, the base and the bearing fits.",
    "gear": "Inspect the teeth, the backlash and the oil.",
    "unclear": "See whether the load or the mounting has changed, and ask an analyst.",
    None: "To name the cause takes the speed, the bearing and a second of vibration.",
}
_UNNAMED = "Look at the signals that are off. To name the cause takes a waveform."
_OTHER: dict[Status, str] = {
    "sensor_fault": "Check the sensor's mounting, cable, range and settings, then measure again.",
    "stale": "Check the sensor's power and its network link.",
}


def remedy(fault: Fault | None) -> str:
    return _REMEDIES[fault]


def advise(status: Status, fault: Fault | None) -> str | None:
    if status in _URGENCY:
        return f"{_URGENCY[status]} {remedy(fault)}"
    return _OTHER.get(status)


def advise_on_summary(status: Status) -> str | None:
    return f"{_URGENCY[status]} {_UNNAMED}" if status in _URGENCY else _OTHER.get(status)
