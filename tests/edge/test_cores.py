from shaftwatch.condition.assessment import Subject
from shaftwatch.condition.memory import Memory
from shaftwatch.condition.nameplate import Nameplate
from shaftwatch.simulation.machine import Machine
from shaftwatch_services.edge.cores import assess_spread


def test_two_cores_give_what_one_gives_with_each_devices_records_in_order():
    machines = [Machine(seed, fault, rpm=1780) for seed, fault in enumerate(["none", "ball"] * 2)]
    records = [machines[n % 4].record(0.4) for n in range(48)]

    def run(cores):
        memories, plate = [Memory() for _ in machines], Nameplate(rpm=1780, bearing="6205")
        subjects = [
            Subject(record, nameplate=plate, memory=memories[n % 4], time_s=n)
            for n, record in enumerate(records)
        ]
        said = [case.assessment for case in assess_spread(subjects, 4, cores)]
        return said, [memory.to_json() for memory in memories]

    assert run(2) == run(1)
