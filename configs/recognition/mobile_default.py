# The shipped recogniser: distilled from the teacher on photos and synthesised poses, in half an hour on one CPU core.
_base_ = ["../_base_/default_runtime.py", "../_base_/datasets/faces_shipped.py", "../_base_/models/teacher.py"]

widths = (24, 56, 120, 120, 240, 240, 464, 448, 448, 448, 448, 448, 896, 1024)
model = dict(
    type="distillation",
    recogniser=dict(type="mobile", widths=widths, dimension=256, norm=False, **_base_.crop),
    matchers=dict(direct=dict(type="direct")),
    teacher=_base_.teacher,
    loss=dict(type="centre", weight=0.5),
)

optim_wrapper = dict(optimizer=dict(type="Adam", lr=1e-4, fused=True))
param_scheduler = [
    dict(type="LinearLR", start_factor=0.05, by_epoch=False, end=30),
    dict(type="CosineAnnealingLR", by_epoch=False),
]
train_cfg = dict(by_epoch=False, max_iters=1800, val_interval=600)
val_cfg = test_cfg = dict()
val_dataloader = dict(
    batch_size=8,
    sampler=dict(type="DefaultSampler", shuffle=False),
    dataset=dict(type="london_poses", data_root="london", split="val"),
)
test_dataloader = dict(val_dataloader, dataset=dict(type="london_poses", data_root="london", split="test"))
val_evaluator = test_evaluator = dict(type="recognition")

card = dict(licence="See docs/model-cards.md", teachers=["HSE MobileNet"])
