train_cfg = dict(max_epochs=24)
optim_wrapper = dict(optimizer=dict(type="Adam", lr=3.5e-4, weight_decay=5e-4))
param_scheduler = [dict(type="CosineAnnealingLR", eta_min=0, convert_to_iter_based=True)]
