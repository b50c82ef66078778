# Every config is laid over this file, whether or not it names it.

work_dir = None  # None: work_dirs/<config name>
load_from = None  # a model file or checkpoint whose encoders training starts from
randomness = dict(seed=0, deterministic=False)

precision = "auto"  # bf16 where native, else fp16 on CUDA and fp32 on a CPU; or "bf16", "fp16", "fp32"
test_precision = "fp32"
compile = False  # True, or the arguments of torch.compile, to compile the backbones
sync_bn = False  # CUDA only: the backbones' batch norm sees all ranks

# num_workers=None: none on a CPU, up to 8 for each GPU.
# cache=True: each rank keeps the training images in memory, at 3 x height x width bytes each.
train_dataloader = dict(dataset=None, sampler=None, pipeline=[], num_workers=None, cache=False)
# dataset=None: the test rows of the training set.
test_dataloader = dict(dataset=None, batch_size=64, num_workers=None)
test_evaluator = dict(type="ReIDMetric")
tta = False
tuning_share = None  # 0.2 scores a fifth of the training identities, held out, in place of the test rows

train_cfg = dict(max_epochs=None, val_interval=1)  # validation needs val rows
optim_wrapper = dict(optimizer=None, paramwise_cfg=None, accumulative_counts=1, clip_grad=None)
param_scheduler = []

default_hooks = dict(
    runtime_info=dict(type="LossLogHook"),
    sampler_seed=dict(type="EpochSeedHook"),
    sync_statistics=dict(type="SyncStatisticsHook"),
    logger=dict(type="LoggerHook", interval=50, ignore_last=False),
    checkpoint=dict(type="CheckpointHook", interval=1, max_keep_ckpts=2),
)
custom_hooks = []
visualizer = dict(type="Visualizer", vis_backends=[dict(type="LocalVisBackend")])
log_level = "INFO"
env_cfg = dict(cudnn_benchmark=True)
