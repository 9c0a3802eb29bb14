# Row (b): the L1 loss alone.
_base_ = "ablation_c.py"

model = dict(adversaries=dict(whole=None))
