_base_ = "casia_softmax.py"

model = dict(losses=dict(centre=dict(type="class_centre", weight=0.008)))
