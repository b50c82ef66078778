# Squared WRT on unit features, where it cannot outweigh the other losses.
_base_ = "rgbir_r18_caj.py"

model = dict(losses=dict(wrt=dict(normalise=True, inputs=None)))
