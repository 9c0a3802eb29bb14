_base_ = "../_base_/matching.py"

test_dataloader = dict(dataset=dict(type="london_poses", data_root="london", groups=["ethnicity", "gender"]))
