# The paper's settings: 500 epochs in batches of 64, here of the 5,074 maps of UV-GAN's WildUV.
_base_ = [
    "../_base_/default_runtime.py",
    "../_base_/datasets/uv_set.py",
    "../_base_/models/context_encoder.py",
    "../_base_/schedules/gan.py",
]

optim_wrapper = _base_.rates
train_dataloader = dict(batch_size=64)
train_cfg = dict(max_iters=500 * 5074 // 64)
