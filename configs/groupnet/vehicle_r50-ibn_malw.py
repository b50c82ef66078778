# Adaptive weights by the rule of Huynh et al., 2021.
_base_ = "vehicle_r50-ibn.py"

model = dict(balancer=dict(rule="malw"))
