# An encoder for a generator from your own file, learned from that generator's samples.
_base_ = ["../_base_/default_runtime.py", "../_base_/schedules/adamw_cosine.py"]

model = dict(type="face_encoder", generator=dict(type="mobile_stylegan"))

train_dataloader = dict(
    batch_size=16,
    sampler=dict(type="InfiniteSampler"),
    collate_fn=dict(type="default_collate"),
    dataset=dict(type="seeds", first=1000, count=1_000_000),
)
val_dataloader = dict(
    train_dataloader, sampler=dict(type="DefaultSampler", shuffle=False), dataset=dict(type="seeds", count=64)
)
test_dataloader = val_dataloader
