"""Rebuilds the bundled link model from the simulator alone. Run it as a module."""

import json

from shaftwatch.inference.bundle import bundled_path
from shaftwatch.link.manifest import STARTER, LinkOptions
from shaftwatch_services.cloud.training.link.learning import learn
from shaftwatch_services.cloud.training.link.pipeline import Split, finish
from shaftwatch_services.cloud.training.link.simulated import simulated_examples

OPTIONS = LinkOptions(epochs=40)
TRAINING_SEEDS, VALIDATION_SEEDS, TEST_SEEDS = range(3000), range(3000, 3200), range(4000, 4500)


def main() -> None:
    training, validation, test = (
        simulated_examples(seeds, OPTIONS.history)
        for seeds in (TRAINING_SEEDS, VALIDATION_SEEDS, TEST_SEEDS)
    )
    manifest, network = learn(training, None, OPTIONS, lambda *_: None)
    baselines = Split(training, training, validation, test).baselines(OPTIONS.limits.steps)
    scores = {"split": "simulated link", **baselines}
    bundle = finish(manifest, network, OPTIONS, [training], test, scores)
    bundled_path(STARTER).write_bytes(bundle.to_bytes())
    print(json.dumps({"file": str(bundled_path(STARTER)), **bundle.header.scores}, indent=1))


if __name__ == "__main__":
    main()
