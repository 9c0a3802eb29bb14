# Row (c): without the local discriminator too.
_base_ = "ablation_d.py"

model = dict(adversaries=dict(centre=None))
