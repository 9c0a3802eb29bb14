# Row (e) of the paper's ablation: every part.
_base_ = "uvgan_wilduv.py"
