# Tests the shipped recogniser with every strategy. `template` is the paper's, and `blend` is uvkit's default.
_base_ = "default_runtime.py"

data_root = "photos"
matchers = dict(
    direct=dict(type="direct"),
    profile_to_frontal=dict(type="profile_to_frontal"),
    frontal_to_profile=dict(type="frontal_to_profile"),
    template=dict(type="template"),
    blend=dict(type="blend"),
)
model = dict(type="matching", recogniser=dict(type="trained"), matchers=matchers)
test_cfg = dict()
test_dataloader = dict(batch_size=8, sampler=dict(type="DefaultSampler", shuffle=False))
test_evaluator = dict(type="recognition")
visualizer = dict(type="Visualizer", vis_backends=[dict(type="LocalVisBackend")])
