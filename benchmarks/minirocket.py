"""aeon's MiniRocket on the windows in an .npz file. It runs in aeon's own environment.

benchmarks/models.py calls it, and reads the one line of JSON that it prints.
"""

import json
import sys
import time

import numpy as np
from aeon.classification.convolution_based import MiniRocketClassifier

data = np.load(sys.argv[1])
model = MiniRocketClassifier(n_jobs=1, random_state=0).fit(data["train"], data["train_labels"])
# The first call compiles.
accuracy = model.score(data["test"], data["test_labels"])
times_s = []
for _ in range(5):
    started = time.process_time()
    model.predict(data["test"])
    times_s.append(time.process_time() - started)
print(json.dumps({"accuracy": accuracy, "window_s": np.median(times_s) / len(data["test"])}))
