# The shipped face generator and its encoder: heads cut from portraits, and posed renders, in half an hour on one core.
_base_ = ["../_base_/default_runtime.py", "../_base_/datasets/faces_shipped.py", "../_base_/schedules/adamw_cosine.py"]

model = dict(type="face_generator", network=dict())

crop = [dict(type="CutOut"), dict(type="FaceCrop", size=128, box="ffhq", jitter=0.004)]
pipeline = [
    dict(type="RandomPose", prob=0.25, most_yaw_deg=50, pitch_sigma_deg=10),
    *crop,
    dict(type="RandomFlip", prob=0.5),
]
train_dataloader = dict(dataset=dict(pipeline=pipeline))
val_dataloader = dict(
    batch_size=16,
    sampler=dict(type="DefaultSampler", shuffle=False),
    collate_fn=dict(type="default_collate"),
    dataset=dict(type="identity_folders", folders=dict(london=dict(split="val")), pipeline=crop, samples=1),
)
test_dataloader = dict(val_dataloader, dataset=dict(val_dataloader["dataset"], folders=dict(london=dict(split="test"))))
train_cfg = dict(max_iters=4200)

card = dict(licence="See docs/model-cards.md")
