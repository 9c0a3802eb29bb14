_base_ = "../_base_/matching.py"

test_dataloader = dict(dataset=dict(type="vggface2_poses", data_root="vggface2"))
