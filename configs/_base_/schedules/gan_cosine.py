_base_ = "gan.py"

param_scheduler = [
    dict(type="LinearLR", start_factor=0.1, by_epoch=False, end=50),
    dict(type="CosineAnnealingLR", eta_min_ratio=0.05, by_epoch=False),
]
train_cfg = dict(max_iters=6000)
