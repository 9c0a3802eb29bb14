_base_ = "../_base_/matching.py"

test_dataloader = dict(dataset=dict(type="insightface_bin", file="cfp_fp.bin", heads=True))
