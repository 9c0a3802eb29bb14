_base_ = ["../_base_/default_runtime.py", "../_base_/datasets/heads.py", "../_base_/schedules/adamw_cosine.py"]

shared = dict(head_model=dict(type="builtin"), points=400)
size = 160

model = dict(
    type="landmarker",
    network=dict(size=size, depth=13, width=96),
    landmark_loss=dict(type="landmark"),
    gap_loss=dict(type="gap", weight=0.6),
    mask_loss=dict(type="mask"),
    **shared,
)

train_dataloader = dict(num_workers=1, dataset=dict(type="head_crops", size=size, render_share=0.35, **shared))
val_dataloader = dict(dataset=dict(type="head_crops", size=size, render_share=0.0, **shared))
test_dataloader = val_dataloader
train_cfg = dict(max_iters=7500)

card = dict(
    licence="See docs/model-cards.md",
    teachers=["MediaPipe face mesh, hair and selfie segmentation", "OpenSeeFace", "YuNet"],
)
