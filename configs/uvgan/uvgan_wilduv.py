# The paper's settings. Its 100 epochs are of 5,074 maps with 20 partial maps each; set --max-iters for another set.
_base_ = [
    "../_base_/default_runtime.py",
    "../_base_/datasets/uv_set.py",
    "../_base_/models/uvgan.py",
    "../_base_/schedules/gan.py",
]

train_cfg = dict(max_iters=100 * 5074 * 20 // 8)
