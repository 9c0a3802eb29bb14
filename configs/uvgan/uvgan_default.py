# The shipped UV-GAN: the paper's losses and one against blur, on networks that one CPU core trains in an hour.
_base_ = [
    "../_base_/default_runtime.py",
    "../_base_/datasets/uv_shipped.py",
    "../_base_/models/uvgan.py",
    "../_base_/schedules/gan_cosine.py",
]

model = dict(
    generator=dict(type="gated"),
    losses=dict(pixel=dict(rim=0.3), detail=dict(type="detail", weight=1.5)),
    adversaries=dict(
        whole=dict(discriminator=dict(width=12, shrink=2), loss=dict(weight=0.003)),
        centre=dict(discriminator=dict(width=12), loss=dict(weight=0.003)),
    ),
    adversarial_samples=2,
    identity=dict(loss=dict(weight=0.015), samples=1),
)

optim_wrapper = dict(
    optimizer=dict(lr=1.5e-3, betas=(0.8, 0.99)), paramwise_cfg=dict(custom_keys=dict(discriminators=dict(lr_mult=0.2)))
)

card = dict(licence="See docs/model-cards.md")
