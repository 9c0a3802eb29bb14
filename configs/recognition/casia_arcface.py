# Not in the paper.
_base_ = "casia_softmax.py"

model = dict(losses=dict(softmax=None, arcface=dict(type="arcface")))
optim_wrapper = dict(clip_grad=dict(max_norm=5.0))  # the network has no batch norm to tame a scale of 64
