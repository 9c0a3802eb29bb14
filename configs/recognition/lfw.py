_base_ = "../_base_/matching.py"

test_dataloader = dict(dataset=dict(type="lfw", data_root="lfw"))
