# Adaptive weights by the paper's equations as printed.
_base_ = "market_r18_weights-balanced.py"

model = dict(balancer=dict(rule="printed"))
