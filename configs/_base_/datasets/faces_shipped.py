# What the shipped recogniser learns from: the photo sets of docs/training.md, in `data_root`.
data_root = "photos"

crop = dict(size=192, box=dict(zoom=1.55, lift=0.16, width=1.3))
degrade = [
    dict(type="ColorJitter", brightness=0.3, contrast=0.3, saturation=0.4, hue=0.025, p=0.8),
    dict(type="RandomGamma", gamma_limit=(70, 150), p=0.5),
    dict(type="ToGray", p=0.07),
    dict(type="Downscale", scale_range=(0.25, 0.8), interpolation_pair=dict(downscale=3, upscale=2), p=0.5),
    dict(type="ImageCompression", quality_range=(35, 90), p=0.4),
]
pipeline = [
    dict(type="RandomPose", prob=0.6),
    dict(type="FaceCrop", **crop, jitter=0.025, plain=0.5),
    dict(type="Degrade", augment=degrade, shade=0.6),
    dict(type="RandomFlip", prob=0.5),
]
folders = dict(
    london=dict(split="train", repeats=2), congress=dict(split="train"), faker_portraits={}, sfhq={}, sfhq_t2i={}
)

train_dataloader = dict(
    batch_size=16,
    sampler=dict(type="InfiniteSampler"),
    collate_fn=dict(type="default_collate"),
    dataset=dict(type="identity_folders", folders=folders, pipeline=pipeline),
)
