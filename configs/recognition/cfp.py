_base_ = "../_base_/matching.py"

test_dataloader = dict(dataset=dict(type="cfp", data_root="cfp-dataset"))
