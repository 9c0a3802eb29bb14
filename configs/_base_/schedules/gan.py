optim_wrapper = dict(optimizer=dict(type="Adam", lr=1e-4, betas=(0.5, 0.999), fused=True))
train_cfg = dict(by_epoch=False, max_iters=10_000, val_interval=1000)
val_cfg = dict()
test_cfg = dict()
custom_hooks = [
    dict(type="EMAHook", ema_type="MomentumAnnealingEMA", momentum=0.004, gamma=9, update_buffers=True),
    dict(type="sample_grid"),
]
visualizer = dict(type="Visualizer", vis_backends=[dict(type="LocalVisBackend"), dict(type="TensorboardVisBackend")])
