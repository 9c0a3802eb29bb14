# What tools/prepare_data.py writes. A method's config adds the dataset's type.
data_root = "data/heads"

# albumentations transforms, by class name.
augment = [
    dict(
        type="ColorJitter", brightness=(0.6, 1.3), contrast=(0.6, 1.3), saturation=(0.5, 1.4), hue=(-0.04, 0.04), p=0.7
    ),
    dict(type="RandomGamma", gamma_limit=(70, 160), p=0.3),
    dict(type="RGBShift", p=0.3),
    dict(type="ToGray", p=0.1),
    dict(type="Downscale", scale_range=(0.35, 0.9), interpolation_pair=dict(downscale=3, upscale=1), p=0.2),
    dict(type="MotionBlur", blur_limit=(3, 5), p=0.08),
    dict(type="GaussNoise", std_range=(0.005, 0.04), p=0.2),
    dict(type="ImageCompression", quality_range=(30, 90), p=0.25),
]

train_dataloader = dict(
    batch_size=16,
    sampler=dict(type="InfiniteSampler"),
    collate_fn=dict(type="default_collate"),
    dataset=dict(split="train", length=1_000_000, seed=0, augment=augment),
)
val_dataloader = dict(
    batch_size=16,
    sampler=dict(type="DefaultSampler", shuffle=False),
    collate_fn=dict(type="default_collate"),
    dataset=dict(split="val", length=320, seed=1, augment=[]),
)
test_dataloader = val_dataloader
