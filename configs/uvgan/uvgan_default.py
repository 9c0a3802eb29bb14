# The shipped UV-GAN: the paper's losses and one against blur, on networks that one CPU core trains in an hour.
_base_ = [
    "../_base_/default_runtime.py",
    "../_base_/datasets/uv_shipped.py",
    "../_base_/models/uvgan.py",
    "../_base_/schedules/gan.py",
]

model = dict(
    generator=dict(type="gated"),
    losses=dict(detail=dict(type="detail", weight=1.0)),
    adversaries=dict(
        whole=dict(discriminator=dict(width=12, shrink=2), loss=dict(weight=0.003)),
        centre=dict(discriminator=dict(width=12), loss=dict(weight=0.006)),
    ),
    identity=dict(recogniser=dict(size=128), loss=dict(weight=0.02), samples=1),
)

optim_wrapper = dict(
    optimizer=dict(lr=1.5e-3, betas=(0.8, 0.99)), paramwise_cfg=dict(custom_keys=dict(discriminators=dict(lr_mult=0.2)))
)
param_scheduler = [
    dict(type="LinearLR", start_factor=0.1, by_epoch=False, end=50),
    dict(type="CosineAnnealingLR", eta_min_ratio=0.05, by_epoch=False),
]
test_evaluator = dict(recogniser=_base_.recogniser)

card = dict(licence="See docs/model-cards.md", teachers=["HSE MobileNet"])
