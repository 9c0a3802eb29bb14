_base_ = "casia_softmax.py"

model = dict(losses=dict(softmax=None, sphere=dict(type="sphereface")))
