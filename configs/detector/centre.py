_base_ = ["../_base_/default_runtime.py", "../_base_/datasets/heads.py", "../_base_/schedules/adamw_cosine.py"]

model = dict(type="detector", network=dict(depth=9, width=48), loss=dict(type="detection"))

scenes = dict(type="detection_scenes", size=144)
train_dataloader = dict(dataset=scenes)
val_dataloader = dict(dataset=scenes)
test_dataloader = dict(dataset=scenes)
train_cfg = dict(max_iters=7000)

card = dict(licence="See docs/model-cards.md", teachers=["YuNet", "MediaPipe selfie segmentation"])
