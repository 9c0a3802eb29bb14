# The paper's settings on Multi-PIE: the first 200 of its 337 people, who have 50,280 maps in all.
_base_ = "uvgan_wilduv.py"

data_root = "data/multipie"
train_cfg = dict(max_iters=100 * (50280 * 200 // 337) * 20 // 8)
