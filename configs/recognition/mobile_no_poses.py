# The shipped recipe without synthesised poses: the same network, photos and steps.
_base_ = "mobile_default.py"

train_dataloader = dict(dataset=dict(pipeline=_base_.pipeline[1:]))
