# The shipped UV-GAN: the paper's losses and two more, on networks that one CPU core trains in an hour and a half.
_base_ = [
    "../_base_/default_runtime.py",
    "../_base_/datasets/uv_shipped.py",
    "../_base_/models/uvgan.py",
    "../_base_/schedules/gan_cosine.py",
]

model = dict(
    generator=dict(type="folded"),
    losses=dict(pixel=dict(rim=0.4), detail=dict(type="detail", weight=2.5)),
    adversaries=dict(
        whole=dict(discriminator=dict(width=12, shrink=2), loss=dict(weight=0.003)),
        centre=dict(discriminator=dict(width=12), loss=dict(weight=0.006)),
    ),
    adversarial_samples=2,
    identity=dict(
        loss=dict(weight=0.15),
        samples=3,
        own_truth=True,
        layers=(5, 9, 15, 23),
        feature_weight=1.2,
        poses_deg=[(yaw, pitch, 0) for yaw in (-14, -5, 0, 4, 15) for pitch in (-6, 0, 7)],
    ),
)

optim_wrapper = dict(
    optimizer=dict(type="ConvMuon", lr=2.5e-3, betas=(0.8, 0.99)),
    paramwise_cfg=dict(custom_keys=dict(discriminators=dict(lr_mult=0.12, muon=False))),
)
param_scheduler = [_base_.param_scheduler[0], dict(type="CosineAnnealingLR", eta_min_ratio=0.03, by_epoch=False)]
train_cfg = dict(max_iters=9000)

card = dict(licence="See docs/model-cards.md")
