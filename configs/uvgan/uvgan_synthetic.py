# Needs no data and no download: faces drawn from the texture model. For trying things out.
_base_ = "uvgan_default.py"

data_root = None

flip = dict(type="RandomFlip", prob=0.5)
pipeline = [dict(type="RandomView"), dict(type="MatchLight"), flip]
train_dataloader = dict(dataset=dict(_delete_=True, type="synthetic_maps", pipeline=pipeline))
val_dataloader = dict(dataset=dict(_delete_=True, type="synthetic_views", yaws_deg=[-90, 0, 90], count=4))
test_dataloader = dict(dataset=dict(_delete_=True, type="synthetic_views", seed=2))
test_evaluator = dict(perceptual=False)
train_cfg = dict(max_iters=1000, val_interval=250)
