# The UV-GAN paper's recogniser, with the schedule of Wen et al. 2016, on identity folders.
_base_ = "../default_runtime.py"

data_root = "data"
model = dict(
    type="recognition",
    recogniser=dict(type="resnet27"),
    matchers=dict(direct=dict(type="direct")),
    losses=dict(softmax=dict(type="softmax")),
    people=10_575,
)

pipeline = [dict(type="FaceCrop", size=112), dict(type="RandomFlip", prob=0.5)]
train_dataloader = dict(
    batch_size=256,
    num_workers=8,
    sampler=dict(type="InfiniteSampler"),
    collate_fn=dict(type="default_collate"),
    dataset=dict(type="identity_folders", data_root="casia", pipeline=pipeline, samples=20),
)
test_dataloader = dict(
    batch_size=8, sampler=dict(type="DefaultSampler", shuffle=False), dataset=dict(type="cfp", data_root="cfp-dataset")
)
test_evaluator = dict(type="recognition")
test_cfg = dict()
visualizer = dict(type="Visualizer", vis_backends=[dict(type="LocalVisBackend")])

optim_wrapper = dict(optimizer=dict(type="SGD", lr=0.1, momentum=0.9, weight_decay=5e-4))
param_scheduler = dict(type="MultiStepLR", by_epoch=False, milestones=[16_000, 24_000])
train_cfg = dict(by_epoch=False, max_iters=28_000)
