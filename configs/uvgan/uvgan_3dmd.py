# The paper's settings on scans: 90% of its 21,384.
_base_ = "uvgan_wilduv.py"

data_root = "data/3dmd"
train_cfg = dict(max_iters=100 * 19246 * 20 // 8)
