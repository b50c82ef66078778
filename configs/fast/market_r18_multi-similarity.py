# A loss of pytorch-metric-learning in place of circle loss.
_base_ = "market_r18.py"

model = dict(losses=dict(metric=dict(_delete_=True, type="MetricLearningLoss", loss=dict(type="MultiSimilarityLoss"))))
