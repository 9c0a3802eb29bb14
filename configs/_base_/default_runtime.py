default_scope = "uvkit"
default_hooks = dict(
    logger=dict(type="LoggerHook", interval=50, log_metric_by_epoch=False),
    checkpoint=dict(type="CheckpointHook", by_epoch=False, interval=250, max_keep_ckpts=2),
)
log_processor = dict(by_epoch=False, window_size=50)
randomness = dict(seed=0)
