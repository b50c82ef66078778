# Adaptive weights by the rule of Huynh et al., 2021.
_base_ = "market_r18_weights-balanced.py"

model = dict(balancer=dict(rule="malw"))
