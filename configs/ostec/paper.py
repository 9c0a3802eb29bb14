# The settings of the OSTeC paper and of its authors' release, for a GPU, with StyleGAN2's FFHQ config-f.
_base_ = "fast.py"

completer = dict(
    mode="hard",
    # Yaw, pitch and weight. A positive pitch shows the underside of the chin.
    views=[(0, 0, 2), (0, 30, 1.3), (-30, 15, 1), (30, 15, 1), (-40, -5, 1), (40, -5, 1)],
    guess_weight=0,
    resolution=1024,
    blend=0.039,
    projection=dict(
        generator=dict(type="stylegan2", weights="models/stylegan2.pt"),
        size=256,
        steps=200,
        rate=0.05,
        # The landmark and prior losses are in other units than the release's, so their weights are ours.
        losses=dict(
            photometric=dict(type="photometric", weight=1.5),
            perceptual=dict(type="perceptual", weight=100),
            structural=dict(type="structural", weight=200),
            identity=dict(type="identity", weight=10),
            landmarks=dict(type="face_landmarks", weight=10),
            prior=dict(type="latent_prior", weight=20),
        ),
    ),
)
