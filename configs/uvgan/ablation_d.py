# Row (d): without the identity loss.
_base_ = "ablation_e.py"

model = dict(identity=None)
