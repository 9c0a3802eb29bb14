optim_wrapper = dict(
    optimizer=dict(type="AdamW", lr=2e-3, betas=(0.9, 0.98), weight_decay=0.02, fused=True),
    clip_grad=dict(max_norm=5.0, foreach=True),
)
param_scheduler = [
    dict(type="LinearLR", start_factor=0.05, by_epoch=False, end=100),
    dict(type="CosineAnnealingLR", eta_min_ratio=0.01, by_epoch=False),
]
train_cfg = dict(by_epoch=False, max_iters=6000, val_interval=1000)
val_cfg = dict()
test_cfg = dict()
val_evaluator = dict(type="mean")
test_evaluator = val_evaluator
