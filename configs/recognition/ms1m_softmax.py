# From insightface's train.rec, whose pictures are aligned already.
_base_ = "casia_softmax.py"

model = dict(people=93_431)
train_dataloader = dict(dataset=dict(type="insightface_rec", data_root="ms1m", heads=False))
