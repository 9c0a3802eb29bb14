_base_ = "default_runtime.py"

model = dict(type="fitting")
test_cfg = dict()
test_dataloader = dict(batch_size=1, sampler=dict(type="DefaultSampler", shuffle=False))
