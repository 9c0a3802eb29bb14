# The networks and the weights of the losses in the UV-GAN paper.
recogniser = dict(type="trained")

model = dict(
    type="completion",
    generator=dict(type="unet"),
    losses=dict(pixel=dict(type="l1")),
    adversaries=dict(
        whole=dict(discriminator=dict(type="patch"), loss=dict(type="adversarial", weight=0.01)),
        centre=dict(discriminator=dict(type="patch", local=True), loss=dict(type="adversarial", weight=0.04)),
    ),
    identity=dict(recogniser=recogniser, loss=dict(type="centre", weight=0.001)),
)
