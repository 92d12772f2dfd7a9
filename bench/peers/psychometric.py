"""psignifit's fits, with their intervals. Usage: TRIALS_CSV OUTPUT_JSON LAPSES"""

import json
import sys
import time
import warnings
from pathlib import Path

import pandas as pd
import psignifit

warnings.simplefilter("ignore")
started = time.perf_counter()
# It is given only the parameters that Likeness fits, which makes its grid far smaller than by default.
fixed = {"eta": 0.0} | ({} if sys.argv[3] == "true" else {"lambda": 0.0, "gamma": 0.0})
pses = {}
for name, trials in pd.read_csv(sys.argv[1]).groupby("participant"):
    counts = trials.groupby("level").response.agg(["sum", "count"]).reset_index().to_numpy(float)
    result = psignifit.psignifit(counts, experiment_type="yes/no", sigmoid="logistic", fixed_parameters=fixed)
    pses[name] = [result.parameter_estimate["threshold"], *result.confidence_intervals["threshold"]["0.95"]]
Path(sys.argv[2]).write_text(json.dumps(pses))
print(time.perf_counter() - started)
