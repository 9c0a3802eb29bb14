# What `uvkit build-uvdb` writes.
data_root = "data/wilduv"

flip = dict(type="RandomFlip", prob=0.5)
views = [
    [flip, dict(type="RandomView"), dict(type="MatchLight")],
    [dict(type="PhotoView"), dict(type="MatchLight")],
    [flip, dict(type="RandomView", realistic=False)],
]
recolour = dict(
    type="Recolour", augment=[dict(type="ColorJitter", brightness=0.2, contrast=0.1, saturation=0.2, hue=0.01, p=0.5)]
)
pipeline = [dict(type="RandomChoice", transforms=views, prob=[0.5, 0.25, 0.25]), recolour, flip]

train_dataloader = dict(
    batch_size=8,
    sampler=dict(type="InfiniteSampler"),
    collate_fn=dict(type="default_collate"),
    dataset=dict(type="uv_maps", pipeline=pipeline, partials=20),
)
val_dataloader = dict(
    batch_size=6,
    sampler=dict(type="DefaultSampler", shuffle=False),
    dataset=dict(type="uv_views", split="val", yaws_deg=[-90, 0, 90], count=16),
)
test_dataloader = dict(
    batch_size=7, sampler=dict(type="DefaultSampler", shuffle=False), dataset=dict(type="uv_views", split="test")
)
val_evaluator = dict(type="completion")
test_evaluator = dict(type="completion", perceptual=True, recogniser=dict(type="trained"))
