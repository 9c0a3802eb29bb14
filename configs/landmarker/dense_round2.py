# Goes on from the first round, on data that `tools/prepare_data.py --student` has widened with its help.
_base_ = "dense.py"

model = dict(start="work_dirs/dense/weights.safetensors")
optim_wrapper = dict(optimizer=dict(lr=8e-4))
train_dataloader = dict(dataset=dict(seed=2))
train_cfg = dict(max_iters=3500)
