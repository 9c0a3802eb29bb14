_base_ = "../_base_/matching.py"

test_dataloader = dict(dataset=dict(type="multipie_poses", data_root="multipie"))
