# The shipped Context Encoder: on the data of the shipped UV-GAN.
_base_ = [
    "../_base_/default_runtime.py",
    "../_base_/datasets/uv_shipped.py",
    "../_base_/models/context_encoder.py",
    "../_base_/schedules/gan_cosine.py",
]

model = dict(
    generator=dict(width=16, bottleneck=256),
    adversaries=dict(whole=dict(discriminator=dict(width=12))),
    adversarial_samples=2,
)
optim_wrapper = _base_.rates

card = dict(licence="See docs/model-cards.md")
