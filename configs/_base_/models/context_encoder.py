# The networks, losses and rates of the Context Encoder's variant for random masks.
model = dict(
    type="completion",
    generator=dict(type="context_encoder"),
    losses=dict(pixel=dict(type="mse", weight=0.999)),
    adversaries=dict(whole=dict(discriminator=dict(type="whole"), loss=dict(type="adversarial", weight=0.001))),
)
rates = dict(optimizer=dict(lr=2e-3), paramwise_cfg=dict(custom_keys=dict(discriminators=dict(lr_mult=0.1))))
