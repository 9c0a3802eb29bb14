_base_ = "../_base_/models/casia.py"
