# A plain classifier in place of the margin one.
_base_ = "market_r18.py"

model = dict(losses=dict(identity=dict(_delete_=True, type="IdentityLoss", smoothing=0.1)))
