"""The recipe for Drawbar's injection classifier. Run it with `python -m encoder`."""

import os

# ONNX Runtime reads this as it loads, before its API can switch telemetry off.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
