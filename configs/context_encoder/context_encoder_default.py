# The shipped Context Encoder: with the data and the steps of the shipped UV-GAN.
_base_ = [
    "../_base_/default_runtime.py",
    "../_base_/datasets/uv_shipped.py",
    "../_base_/models/context_encoder.py",
    "../_base_/schedules/gan_cosine.py",
]

model = dict(
    generator=dict(width=16, bottleneck=256),
    # At the paper's weight, the adversary makes a generator this small paint blotches.
    adversaries=dict(whole=dict(discriminator=dict(width=12), loss=dict(weight=0.0002))),
    adversarial_samples=2,
)
optim_wrapper = _base_.rates
train_cfg = dict(max_iters=9000)

card = dict(licence="See docs/model-cards.md")
