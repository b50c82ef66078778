# With both augmentations, squared WRT, flip averaging and both kinds of re-ranking.
_base_ = "rgbir_r18_erasing.py"

model = dict(losses=dict(wrt=dict(squared=True, normalise=False, inputs=dict(embedding="pooled"))))
tta = True
test_evaluator = dict(rerank=True, cross_rerank=True)
