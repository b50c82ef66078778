# Adaptive weights by the paper's equations as printed.
_base_ = "vehicle_r50-ibn.py"

model = dict(balancer=dict(rule="printed"))
